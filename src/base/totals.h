// The totals of a recording, or of a part of one.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct totals {
    uint64_t elapsed_ns, samples, lost_samples, events, lost_events, trace_size;
    uint64_t overwritten_ns;              // What a circular recording has dropped from its start.
    bool of_samples, of_waits, of_probes; // What was requested, even if none was recorded.
    bool of_counters, of_pmc, of_paths;
    bool fails_strict; // Under --strict, events of programs were lost or missed.
};
