// The report that Kernrate's users know, in its order and with its columns.
#pragma once

#include "select/selection.h"

// Kernrate's timer counts events of this length.
#define KERNRATE_EVENT_NS 100

struct kernrate_request {
    struct text_vector zoomed; // -z
    uint64_t bucket_size;      // -b; 0 if it was not given.
    bool user_mode;            // -a
    bool per_cpu;              // -m
    bool processes;            // -ts
    unsigned verbosity;        // -v
};

enum kernrate_verbosity {
    VERBOSE_MODULES = 1 << 0, // Where symbols came from, and shares of all CPU time.
    VERBOSE_BUCKETS = 1 << 1,
};

// If a zoomed module is unknown, the rest of the report is made all the same.
MUST_CHECK struct error *add_kernrate_report(const struct selection *selection,
                                             const struct kernrate_request *request,
                                             struct answer *answer);
