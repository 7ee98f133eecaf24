// Writes events with something used up, and prints how many.
//
//   starved descriptors   forks workers while it has no descriptor left
//   starved closed        the same, after closing those of libkerntide too
//   starved addresses     forks workers while it has no address space left
//   starved heap          prints the MiB that malloc gives after each of its threads has written
//   starved lowered       fails unless malloc gives 40 MiB after it has lowered its limit to 64
#include <fcntl.h>
#include <kerntide/event.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define WORKERS 100
#define THREADS 200

KT_PROVIDER(provider, "Acme.Starved");

static pthread_barrier_t all_have_written;

static void write_event(void)
{
    KT_EVENT(provider, "Step", KT_LEVEL_INFO, 1, KT_U32("pid", (unsigned)getpid()));
}

static void *write_and_stay(void *unused)
{
    write_event();
    pthread_barrier_wait(&all_have_written);
    pause();
    return unused;
}

static int measure_heap(void)
{
    pthread_barrier_init(&all_have_written, NULL, THREADS + 1);
    pthread_attr_t small_stack;
    pthread_attr_init(&small_stack);
    pthread_attr_setstacksize(&small_stack, 128 << 10);
    for (int i = 0; i < THREADS; i++)
        if (pthread_create(&(pthread_t){0}, &small_stack, write_and_stay, NULL))
            return 1;
    pthread_barrier_wait(&all_have_written);
    int mebibytes = 0;
    for (void *volatile block; (block = malloc(1 << 20));)
        mebibytes++;
    return printf("%d %d\n", mebibytes, THREADS + 1) < 0;
}

int main(int count, char **arguments)
{
    write_event();
    if (strcmp(arguments[1], "heap") == 0)
        return measure_heap();
    if (strcmp(arguments[1], "lowered") == 0) {
        setrlimit(RLIMIT_AS, &(struct rlimit){64 << 20, 64 << 20});
        void *volatile block = malloc(40 << 20);
        return !block;
    }
    printf("%d\n", WORKERS + 1);
    fflush(stdout);
    if (strcmp(arguments[1], "closed") == 0)
        for (int fd = STDERR_FILENO + 1; fd < 64; fd++)
            close(fd);
    if (strcmp(arguments[1], "addresses") == 0)
        while (mmap(NULL, 1 << 20, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED)
            continue;
    else
        while (open("/dev/null", O_RDONLY) >= 0)
            continue;
    for (int i = 0; i < WORKERS; i++) {
        if (fork() == 0) {
            write_event();
            _exit(0);
        }
        wait(NULL);
    }
}
