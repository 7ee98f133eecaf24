// faults_on_request: prints the IDs of itself and of a child, then reads lines of `WHO PAGES`. WHO
// faults in that many pages, and a line is printed when it has. WHO is `thread` or `child`, which
// run from the start, or `new` for a process that is started for it.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static void touch(long pages)
{
    size_t page_size = (size_t)getpagesize(), size = (size_t)pages * page_size;
    char *memory = mmap(NULL, size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(memory, size, MADV_NOHUGEPAGE);
    for (size_t offset = 0; offset < size; offset += page_size)
        ((volatile char *)memory)[offset] = 1;
    munmap(memory, size);
    dprintf(STDOUT_FILENO, "done\n");
}

static void *serve(void *ends)
{
    for (long pages; read(*(int *)ends, &pages, sizeof(pages)) == sizeof(pages);)
        touch(pages);
    return NULL;
}

int main(void)
{
    static int to_child[2], to_thread[2];
    if (pipe(to_child) < 0 || pipe(to_thread) < 0)
        return 1;
    pid_t child = fork();
    if (!child) {
        close(to_child[1]);
        serve(to_child);
        return 0;
    }
    pthread_t thread;
    pthread_create(&thread, NULL, serve, to_thread);
    dprintf(STDOUT_FILENO, "%d %d\n", getpid(), child);
    for (char line[64]; fgets(line, sizeof(line), stdin);) {
        long pages = strtol(strchr(line, ' '), NULL, 10);
        if (*line == 'n' && !fork()) {
            touch(pages);
            _exit(0);
        }
        if (*line != 'n' &&
            write((*line == 'c' ? to_child : to_thread)[1], &pages, sizeof(pages)) < 0)
            return 1;
    }
    close(to_child[1]);
    while (wait(NULL) > 0)
        continue;
    return 0;
}
