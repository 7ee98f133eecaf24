// clockwork PERIOD_NS CPU_MS [sleep]: in step with the clock, spends a quarter of each period in
// `quarter` and the rest in `remainder_of_period`. With `sleep`, it does so in the first half of
// each, which a timer starts. Prints the percentage of its turns that were in `quarter`.
#include <stdio.h>
#include <stdlib.h>

#include "spin.h"

#define NS_PER_SECOND 1000000000L

static long now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

#define PHASE(name)                                                                                \
    DISTINCT long name(long end_ns)                                                                \
    {                                                                                              \
        long laps = 0;                                                                             \
        for (; now_ns() < end_ns; laps++) {                                                        \
            long turns = 2000;                                                                     \
            __asm__ volatile(COUNT_DOWN : "+r"(turns) : : "cc");                                   \
        }                                                                                          \
        return laps;                                                                               \
    }

PHASE(quarter)
PHASE(remainder_of_period)

int main(int count, char **arguments)
{
    long period_ns = atol(arguments[1]), busy_ns = count > 3 ? period_ns / 2 : period_ns;
    long due_ns = now_ns(), first = 0, second = 0;
    FOR_CPU_MS(atol(arguments[2]))
    {
        long start_ns = due_ns;
        if (count > 3) {
            clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
                            &(struct timespec){due_ns / NS_PER_SECOND, due_ns % NS_PER_SECOND},
                            NULL);
            start_ns = now_ns();
        }
        first += quarter(start_ns + busy_ns / 4);
        second += remainder_of_period(start_ns + busy_ns);
        due_ns += period_ns;
    }
    printf("%f\n", 100.0 * (double)first / (double)(first + second));
    return 0;
}
