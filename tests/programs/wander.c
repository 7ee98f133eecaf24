// Prints its process ID. At SIGUSR1, the main thread starts another and blocks for good. That one
// recurses by ever new paths, and naps at the end of each, in a function that tells the path's
// number of left turns, modulo 3.
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "spin.h"

// Nothing is left running for ever if a test is interrupted.
#define LIFETIME_S 150
#define DEPTH 200

static volatile int returns;

#define NAP(number)                                                                                \
    DISTINCT void nap_##number(void)                                                               \
    {                                                                                              \
        usleep(100);                                                                               \
        returns++;                                                                                 \
    }
NAP(0)
NAP(1)
NAP(2)

typedef void turn(int depth, int lefts);
static turn *turns[2];

static inline __attribute__((always_inline)) void go_on(int depth, int lefts)
{
    static void (*const naps[])(void) = {nap_0, nap_1, nap_2};
    if (depth == DEPTH)
        naps[lefts % 3]();
    else
        turns[rand() % 2](depth + 1, lefts);
    returns++;
}

DISTINCT void left(int depth, int lefts)
{
    go_on(depth, lefts + 1);
}

DISTINCT void right(int depth, int lefts)
{
    go_on(depth, lefts);
}

DISTINCT void *wander(void *unused)
{
    turns[0] = left;
    turns[1] = right;
    for (;;)
        right(1, 0);
}

DISTINCT void hang(void)
{
    pause();
}

int main(void)
{
    sigset_t awaited;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGUSR1);
    sigprocmask(SIG_BLOCK, &awaited, NULL);
    alarm(LIFETIME_S);
    printf("%d\n", getpid());
    fflush(stdout);
    sigwaitinfo(&awaited, NULL);
    pthread_t thread;
    pthread_create(&thread, NULL, wander, NULL);
    hang();
    return 0;
}
