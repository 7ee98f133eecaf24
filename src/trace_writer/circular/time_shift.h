// Rewrites the rows of a recording as if it had started later.
//
// What came before is left out, and times and running totals count from the new start. So no reader
// has to know: durations, rates, losses and coverage all come out right as they are.
#pragma once

#include "base/totals.h"
#include "trace/event_types.h"
#include "trace_writer/event_encoder.h"
#include "trace_writer/writer.h"

// To initialise, zero the struct and set the first four fields.
struct time_shift {
    struct trace_writer *writer;
    const struct event_types *types;
    uint64_t start_ns;
    struct trace_usage usage_at_start; // Unless read exactly at `start_ns`, CPU time is left out.

    struct totals totals;     // The samples, events and losses that have been written.
    uint64_t doubtful_losses; // The losses whose span began before the start.
    struct event_encoder encoder;
};

void time_shift_deinit(struct time_shift *shift);

// A note from before the start is moved up to it.
void time_shift_write(struct time_shift *shift, enum trace_table table, union trace_row row);

static inline uint64_t time_shift_apply(const struct time_shift *shift, uint64_t time_ns)
{
    return time_ns > shift->start_ns ? time_ns - shift->start_ns : 0;
}
