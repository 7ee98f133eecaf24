// Turns the stamps on programs' events into times on the trace's clock.
//
// Where the kernel keeps time by the CPU's counter, our clock is a linear function of it. The line
// is drawn through two recent readings of both, so it follows a suspend or a migration.
#pragma once

#include "abi/ring.h"
#include "abi/ticks.h"

struct tick_clock {
    enum kt_clock kind;
    struct kt_clock_reading older, newer, latest;
    int64_t scale; // Nanoseconds in 2^32 ticks.
};

void tick_clock_init(struct tick_clock *clock);
// Takes a new reading. Call it before stamps are converted.
void tick_clock_update(struct tick_clock *clock);

// Only the stamp's low bits count. The stamp is taken to be within half their range of now: 10
// hours or so.
static inline int64_t tick_clock_convert(const struct tick_clock *clock, uint64_t stamp)
{
    const unsigned spare_bits = 64 - KT_STAMP_BITS;
    int64_t ticks = (int64_t)((stamp - clock->latest.ticks) << spare_bits) >> spare_bits;
    return (int64_t)clock->latest.clock_ns + (int64_t)((__int128)ticks * clock->scale >> 32);
}
