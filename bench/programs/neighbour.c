// neighbour SEED: another user of the machine. It computes, sweeps the caches or rests, each for up
// to two seconds at a time, until its parent ends.
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#define LONGEST_PHASE_MS 2000

enum phase {
    COMPUTE,
    SWEEP,
    REST,
    PHASE_COUNT
};

static char block[64 << 20];

static long now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

int main(int count, char **arguments)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    srand48(count > 1 ? atol(arguments[1]) : 0);
    for (;;) {
        enum phase phase = lrand48() % PHASE_COUNT;
        for (long end_ms = now_ms() + lrand48() % LONGEST_PHASE_MS; now_ms() < end_ms;) {
            if (phase == SWEEP)
                memset(block, (int)end_ms, sizeof(block));
            if (phase == REST)
                usleep(10000);
            __asm__ volatile("" : : "r"(block) : "memory");
        }
    }
}
