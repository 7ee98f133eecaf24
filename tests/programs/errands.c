// errands STEP...: a run whose CPU time, elapsed time and ending are known. The steps are:
//
//   work:MS    uses that much CPU time
//   farm:MS    the same, in threads that each live for a third of a millisecond
//   sleep:MS
//   exit:STATUS, raise:SIGNAL
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "spin.h"

#define ERRANDS_PER_MS 3

DISTINCT void *work(void *us)
{
    for (long end_us = thread_cpu_us() + *(long *)us; thread_cpu_us() < end_us;) {
        long turns = 20000;
        __asm__ volatile(COUNT_DOWN : "+r"(turns) : : "cc");
    }
    return NULL;
}

static void farm(long ms)
{
    long us = 1000 / ERRANDS_PER_MS;
    for (long i = 0; i < ms * ERRANDS_PER_MS; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, work, &us);
        pthread_join(thread, NULL);
    }
}

int main(int count, char **words)
{
    for (int i = 1; i < count; i++) {
        char step[8];
        long amount;
        if (sscanf(words[i], "%7[a-z]:%ld", step, &amount) != 2)
            return 2;
        if (strcmp(step, "work") == 0)
            work(&(long){amount * 1000});
        if (strcmp(step, "farm") == 0)
            farm(amount);
        if (strcmp(step, "sleep") == 0)
            usleep((useconds_t)(amount * 1000));
        if (strcmp(step, "exit") == 0)
            return (int)amount;
        if (strcmp(step, "raise") == 0) {
            prctl(PR_SET_DUMPABLE, 0); // It leaves no core file.
            raise((int)amount);
        }
    }
    return 0;
}
