// What the kernel's accounting and the clock say of one run as a whole, and how the run ended.
#pragma once

#include "base/error.h"
#include "model/model.h"

// Times are 0 where the trace does not have them.
struct run_account {
    uint64_t start_unix_ns;
    uint64_t cpu_ns;
    uint64_t elapsed_ns, ready_ns; // The command's own, if it ended by itself.
    uint64_t recorded_ns; // Up to the target's exit, or the recording's end. Not for an import.
    bool is_whole_system; // If so, `cpu_ns` is the machine's, counted by the tick.
    bool is_cut_short;    // The target had work left, so its times are lower bounds.
};

// How much of the kernel's count one source's samples miss, in that source's unit. Sampling error
// can make the gap negative.
struct sample_gap {
    double counted, missing;
    double unexplained; // Without kernel time that was not to be sampled.
};

struct run_account run_account_of(const struct model *model, bool ignores_failure);
struct sample_gap sample_gap_of(const struct model *model, uint32_t source);

// Returns an error if the recorded command failed.
MUST_CHECK struct error *check_run_succeeded(const struct model *model, const char *path);
// Fails if the recording broke off, so that nobody knows how the run would have ended.
MUST_CHECK struct error *check_run_finished(const struct model *model, const char *path);
