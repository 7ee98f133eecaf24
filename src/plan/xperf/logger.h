// What xperf's flags ask of a logger. A logger is equivalent to one collector of a profile, so it
// is compiled by the same code, and the two cannot disagree.
#pragma once

#include "plan/profiles.h"

// Each list has '+' between its names.
struct xperf_logger {
    struct text_vector on;                // Kernel flags, groups, and PROVIDER[:KEYWORDS[:LEVEL]].
    bool has_own_name;                    // If so, any word may be a provider's name.
    struct text_vector stackwalk;         // Events.
    struct text_vector sampled;           // Sources, with commas between, for -PmcProfile.
    const char *counted;                  // Sources, with commas between, for -Pmc.
    const char *counted_on;               // Events, or NULL for context switches.
    uint64_t buffer_space, max_file_size; // In bytes; 0 if not given.
    bool is_circular;                     // At `max_file_size`.
    bool in_memory;
};

void xperf_logger_deinit(struct xperf_logger *logger);

// `*ret_circular_size` is how much of the trace to keep in memory, or 0 for a file.
MUST_CHECK struct error *plan_add_xperf_logger(struct plan *plan, const struct xperf_logger *logger,
                                               uint64_t *ret_circular_size);
