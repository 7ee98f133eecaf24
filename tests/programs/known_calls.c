// Makes system calls whose arguments and results are known. Its argument chooses which.
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

// The kernel ignores these bits of an int.
#define STRAY_BITS (0x1234L << 32)

static void ignore(int number)
{
}

static __attribute__((noinline)) void make_calls(void)
{
    char text[16];
    int fd =
        (int)syscall(SYS_openat, STRAY_BITS | (unsigned)AT_FDCWD, "data", O_CREAT | O_RDWR, 0600);
    syscall(SYS_pwrite64, fd, "swordfish", 9, 1L << 33);
    syscall(SYS_lseek, fd, -4L, SEEK_END);
    syscall(SYS_read, STRAY_BITS | fd, text, sizeof(text));
    syscall(SYS_read, -1, text, 7);
    syscall(SYS_fstat, fd, &(struct stat){0});
    syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = 30000000}, NULL);
    signal(SIGUSR1, ignore);
    raise(SIGUSR1);
    pid_t child = fork();
    if (!child)
        _exit(3);
    waitpid(child, NULL, 0);
    printf("%d %d\n", fd, child);
}

static void *run_true(void *unused)
{
    syscall(SYS_execveat, AT_FDCWD, "/bin/true", (char *[]){"true", NULL}, NULL, 0);
    return NULL;
}

int main(int count, char **arguments)
{
    if (!strcmp(arguments[1], "each")) {
        make_calls();
    } else if (!strcmp(arguments[1], "exec")) {
        pthread_t thread;
        pthread_create(&thread, NULL, run_true, NULL);
        pthread_join(thread, NULL);
    } else {
        // On x86, close has the number that read has in a 32-bit process.
        for (long left = strtol(arguments[2], NULL, 10); left > 0; left--)
            close(-1);
        syscall(SYS_read, -1, NULL, 7);
    }
    return 0;
}
