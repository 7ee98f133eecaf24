// Named sets of things to record: kerntide's own, WPR's, and those of .wprp files.
#pragma once

#include "plan/plan.h"

enum logging_mode {
    LOGGING_UNSAID, // The profile decides, and File wins a tie.
    LOGGING_FILE,
    LOGGING_MEMORY,
};

struct profile_request {
    // Each name is FILE.wprp[!NAME[.DETAIL]], or NAME[.DETAIL] for one that is built in.
    struct text_vector names;
    enum logging_mode mode;
    bool wpr_names_first; // CPU is WPR's profile, with context switches, and not kerntide's.
    const char *encoding; // The files' encoding, or NULL.
};

// Adds all that the profiles record. Call this after the flags are in the plan, as flags take
// priority. If `*circular_size` is 0, it becomes how much of the trace the profiles keep in memory,
// if any.
MUST_CHECK struct error *plan_add_profiles(struct plan *plan, const struct profile_request *request,
                                           uint64_t *circular_size);
// Adds what one of kerntide's own profiles records.
MUST_CHECK struct error *plan_add_profile(struct plan *plan, const char *name);

// Adds the table `profiles`: those of a .wprp file, or the built-in ones if `path` is NULL.
MUST_CHECK struct error *list_profiles(const char *path, const char *encoding,
                                       struct answer *answer);
