// The C half of the program.
#include "calls.h"

#include <alloca.h>
#include <pthread.h>
#include <signal.h>

#include "spin.h"

// cgo.go exports these.
void goNothing(void);
void goLevel(int depth, int leaf);

// cgo refuses this as a flag.
#pragma GCC optimize("no-optimize-sibling-calls")

DISTINCT static void c_spin(void)
{
    SPIN(120);
}

DISTINCT void call_leaf(void)
{
    c_spin();
}

DISTINCT void call_back(void)
{
    goNothing();
}

DISTINCT void c_level(int depth, int leaf)
{
    // This frame is found by its frame pointer, which Go must have given back.
    *(volatile char *)alloca(16 * (size_t)depth) = 0;
    if (depth == 1 && leaf == LEAF_IN_C)
        c_spin();
    else
        goLevel(depth - 1, leaf);
}

DISTINCT static void *c_thread(void *unused)
{
    c_level(2, LEAF_IN_C);
    c_level(2, LEAF_IN_GO);
    return unused;
}

void run_thread(void)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, c_thread, NULL) == 0)
        pthread_join(thread, NULL);
}

DISTINCT static void c_handler(int number)
{
    c_spin();
}

DISTINCT void raise_signal(void)
{
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = c_handler, .sa_flags = SA_ONSTACK}, NULL);
    raise(SIGUSR1);
}
