// Two chains of calls with the same code. Only the functions that are named `busy` run.
#include <time.h>

#ifndef BUSY_LEAF
#define BUSY_LEAF busy
#endif

static volatile long sink;

#define CHAIN(name, leaf)                                                                          \
    static inline __attribute__((always_inline)) void name##_inlined(void)                         \
    {                                                                                              \
        for (int i = 0; i < 100000; i++)                                                           \
            sink += i;                                                                             \
    }                                                                                              \
    __attribute__((noinline)) void leaf(void)                                                      \
    {                                                                                              \
        name##_inlined();                                                                          \
    }                                                                                              \
    __attribute__((noinline)) void name##_caller(void)                                             \
    {                                                                                              \
        leaf();                                                                                    \
        sink++;                                                                                    \
    }

CHAIN(idle, idle)
CHAIN(busy, BUSY_LEAF)

int main(int argc, char **argv)
{
    if (argc > 9)
        idle_caller();
    while (clock() < CLOCKS_PER_SEC / 10)
        busy_caller();
    return 0;
}
