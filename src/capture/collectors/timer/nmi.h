// Whether samples can be taken by NMI, which sees code that runs with interrupts off.
#pragma once

#include <linux/perf_event.h>

#include "capture/scope.h"

struct nmi_counters {
    struct id_vector cpus;                     // The sampled CPUs that have a cycle counter.
    VECTOR(struct perf_event_attr) attributes; // For each of `cpus`.
    double cycles_per_ns;                      // The highest known rate.
};

// Leaves `counters` empty unless the machine has a cycle counter that overflows by NMI, and a trial
// gets samples.
void nmi_counters_init(struct nmi_counters *counters, const struct recording_scope *scope);
void nmi_counters_deinit(struct nmi_counters *counters);
