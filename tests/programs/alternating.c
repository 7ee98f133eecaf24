// alternating ROUNDS thread|fork [wait]: does the same work in `between_children`, which takes
// turns with children that end at once, and then in `alone`. Prints its pid, and then the CPU time
// in ms of each. With `wait`, it starts at SIGUSR1.
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spin.h"

#define ROUND_US 250

DISTINCT long between_children(void)
{
    long start_us = thread_cpu_us();
    SPIN_US(ROUND_US);
    return thread_cpu_us() - start_us;
}

DISTINCT long alone(void)
{
    long start_us = thread_cpu_us();
    SPIN_US(ROUND_US);
    return thread_cpu_us() - start_us;
}

static void *end_at_once(void *nothing)
{
    return nothing;
}

static void outlive_child(const char *kind)
{
    pthread_t thread;
    if (strcmp(kind, "thread") == 0) {
        if (pthread_create(&thread, NULL, end_at_once, NULL) == 0)
            pthread_join(thread, NULL);
        return;
    }
    if (fork() == 0)
        _exit(0);
    wait(NULL);
}

int main(int count, char **arguments)
{
    sigset_t start;
    sigemptyset(&start);
    sigaddset(&start, SIGUSR1);
    sigprocmask(SIG_BLOCK, &start, NULL);
    dprintf(STDOUT_FILENO, "%d\n", getpid());
    if (count > 3)
        sigwaitinfo(&start, NULL);

    int rounds = atoi(arguments[1]);
    long between_us = 0, alone_us = 0;
    for (int i = 0; i < rounds; i++) {
        between_us += between_children();
        outlive_child(arguments[2]);
    }
    for (int i = 0; i < rounds; i++)
        alone_us += alone();
    printf("%ld %ld\n", between_us / 1000, alone_us / 1000);
    return 0;
}
