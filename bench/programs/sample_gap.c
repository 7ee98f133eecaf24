// sample_gap HZ [bare]: spins with 3 KB of stack in use, and prints for how many microseconds the
// median sample stops it. With "bare" it is interrupted by a timer of its own that records nothing.
#include <linux/perf_event.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define NS_PER_SECOND 1000000000L
#define SETTLING_NS (NS_PER_SECOND / 4)
#define MEASURED_NS NS_PER_SECOND
#define STACK_IN_USE 3000
#define BIN_NS 10
#define BIN_COUNT 20000 // A longer gap is time that another thread had the CPU.

static uint32_t gaps[BIN_COUNT];

static int64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

static __attribute__((noinline)) void spin(int64_t duration_ns)
{
    char frame[STACK_IN_USE] = {0};
    __asm__ volatile("" : : "r"(frame) : "memory");
    for (int bin = 0; bin < BIN_COUNT; bin++)
        gaps[bin] = 0;
    for (int64_t last_ns = now_ns(); duration_ns > 0;) {
        int64_t gap_ns = now_ns() - last_ns;
        last_ns += gap_ns;
        if (gap_ns / BIN_NS < BIN_COUNT) {
            gaps[gap_ns / BIN_NS]++;
            duration_ns -= gap_ns;
        }
    }
}

int main(int count, char **arguments)
{
    long frequency_hz = count > 1 ? atol(arguments[1]) : 0;
    if (frequency_hz <= 0)
        return 2;
    struct perf_event_attr timer = {.type = PERF_TYPE_SOFTWARE,
                                    .size = sizeof(timer),
                                    .config = PERF_COUNT_SW_CPU_CLOCK,
                                    .sample_period = NS_PER_SECOND / frequency_hz};
    if (count > 2 && syscall(SYS_perf_event_open, &timer, 0, -1, -1, 0) < 0) {
        perror("perf_event_open");
        return 1;
    }
    spin(SETTLING_NS);
    spin(MEASURED_NS);
    // The samples are the longest gaps, and their number is known.
    long longer = frequency_hz * MEASURED_NS / NS_PER_SECOND / 2;
    int bin = BIN_COUNT - 1;
    while (bin > 0 && (longer -= gaps[bin]) > 0)
        bin--;
    printf("%.2f\n", bin * BIN_NS / 1e3);
    return 0;
}
