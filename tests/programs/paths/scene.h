// What the scenes of slow.c and contended.c share.
#pragma once

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spin.h"

struct scene {
    const char *name;
    void (*play)(void);
};

static inline void check(long result)
{
    if (result < 0) {
        perror("scene");
        exit(1);
    }
}

static inline double now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

// Prints a measurement for the test to compare with. The test sums those of one name.
static inline void tell(const char *name, double ms)
{
    dprintf(STDOUT_FILENO, "%s %.3f\n", name, ms);
}

// Tells how long the statement that follows took, on the clock.
#define MEASURED(name)                                                                             \
    for (double start_ms = now_ms(); start_ms; tell(name, now_ms() - start_ms), start_ms = 0)

static inline void name_thread(const char *name)
{
    pthread_setname_np(pthread_self(), name);
}

static inline pthread_t start_thread(void *(*run)(void *))
{
    pthread_t thread;
    check(-pthread_create(&thread, NULL, run, NULL));
    return thread;
}

static inline void start_process(const char *name, void (*run)(void))
{
    pid_t child = fork();
    check(child);
    if (!child) {
        name_thread(name);
        run();
        _exit(0);
    }
}

static inline void wait_for_children(void)
{
    while (wait(NULL) > 0)
        continue;
}

static inline void *share_memory(size_t size)
{
    return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
}

// The scenes end with one that has no name.
static inline int play(const struct scene *scenes, const char *name)
{
    while (scenes->name && strcmp(scenes->name, name) != 0)
        scenes++;
    if (scenes->name)
        scenes->play();
    return !scenes->name;
}
