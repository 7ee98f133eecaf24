// Turns readings of probes into rows of the trace, each with the passes since the previous reading.
#pragma once

#include "base/id_map.h"
#include "capture/sender.h"
#include "system/published/probe_reading.h"

// Takes 2 ms.
struct trace_tick_rate measure_tick_rate(void);

// The passes since `baseline`, which may be NULL. The row points into the reading and `storage`.
struct trace_probe probe_reading_row(const struct probe_reading *reading,
                                     const struct kt_probe_record *baseline,
                                     struct buffer *storage);

// Tracks the readings of one origin. To initialise, zero the struct and set `sender`.
struct probe_tally {
    struct sender *sender;
    struct id_map keys;
    VECTOR(struct kt_probe_record *) last; // By the id of a key; NULL for a probe without passes.
    struct buffer storage;
};

void probe_tally_deinit(struct probe_tally *tally);

// Visitors, whose context is a tally. probe_tally_skip only names the probes, and treats the passes
// so far as preceding the recording.
probe_visitor probe_tally_skip, probe_tally_send;
