// stages PARSE PLAN FILL: about 50 ms in three functions with probes, when each argument is 100.
// The first two compute, and the third waits for memory. Each argument scales one, in percent.
#include <kerntide/probe.h>

#include <stdlib.h>
#include <string.h>

#define PASSES 400
#define TURNS_PER_PERCENT 300L
#define BYTES_PER_PERCENT 10000L

#define COMPUTING_STAGE(name)                                                                      \
    __attribute__((noinline)) static unsigned name(unsigned x, long percent)                       \
    {                                                                                              \
        PERF_ENTRY(name);                                                                          \
        for (long i = 0; i < percent * TURNS_PER_PERCENT; i++)                                     \
            x = x * 1664525 + (x >> 7);                                                            \
        __asm__ volatile("" : "+r"(x));                                                            \
        PERF_EXIT(name);                                                                           \
        return x;                                                                                  \
    }

COMPUTING_STAGE(parse)
COMPUTING_STAGE(plan)

__attribute__((noinline)) static void fill(char *block, long percent, int value)
{
    PERF_ENTRY(fill);
    memset(block, value, (size_t)(percent * BYTES_PER_PERCENT));
    PERF_EXIT(fill);
}

int main(int count, char **arguments)
{
    if (count != 4)
        return 2;
    long parse_percent = atol(arguments[1]), plan_percent = atol(arguments[2]);
    long fill_percent = atol(arguments[3]);
    char *block = malloc((size_t)(fill_percent * BYTES_PER_PERCENT));
    unsigned x = 1;
    for (int i = 0; i < PASSES; i++) {
        x = plan(parse(x, parse_percent), plan_percent);
        fill(block, fill_percent, (int)x);
    }
    free(block);
    return 0;
}
