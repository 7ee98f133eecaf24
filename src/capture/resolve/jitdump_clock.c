#include "capture/resolve/jitdump_clock.h"

#include "abi/ticks.h"
#include "os/clock.h"

#define READING_INTERVAL_NS (100 * NS_PER_MS)
// The resolver is never this far behind, so a record from further ahead is on another clock.
#define MAX_LAG_NS (60 * NS_PER_SECOND)

static uint64_t time_for(struct jitdump_clock *clock, const struct jitdump *dump, uint64_t time_ns)
{
    int64_t since_ns = (int64_t)(*clock->start_ns + time_ns - clock->trace_ns);
    if (!dump->counts_cycles)
        return clock->monotonic_ns + (uint64_t)since_ns;
    if (!clock->ticks_per_second)
        clock->ticks_per_second = kt_measure_ticks_per_second();
    return clock->ticks +
           (uint64_t)((__int128)since_ns * clock->ticks_per_second / (int64_t)NS_PER_SECOND);
}

// A thread that is preempted between two readings would put the clocks out of step.
static void read_clocks(struct jitdump_clock *clock)
{
    uint64_t narrowest_ns = UINT64_MAX;
    for (int i = 0; i < 3; i++) {
        uint64_t before_ns = clock_now_ns(), monotonic_ns = clock_read_ns(CLOCK_MONOTONIC),
                 ticks = kt_ticks(), width_ns = clock_now_ns() - before_ns;
        if (width_ns >= narrowest_ns)
            continue;
        narrowest_ns = width_ns;
        clock->trace_ns = before_ns + width_ns / 2;
        clock->monotonic_ns = monotonic_ns;
        clock->ticks = ticks;
    }
}

size_t jitdump_clock_advance(struct jitdump_clock *clock, struct jitdump *dump, uint64_t time_ns)
{
    if (!jitdump_read_header(dump))
        return 0;
    if (*clock->start_ns + time_ns > clock->trace_ns + READING_INTERVAL_NS)
        read_clocks(clock);
    dump->latest_possible_time =
        time_for(clock, dump, clock->trace_ns - *clock->start_ns + MAX_LAG_NS);
    return jitdump_advance(dump, time_for(clock, dump, time_ns));
}
