// The BPF programs of function timing, each loaded when it is first needed, and their maps.
#pragma once

#include "capture/functions/layout.h"
#include "system/bpf/programs.h"

// A zeroed struct has no programs.
struct timing_programs {
    // The names of the two programs that this recording's uprobes run.
    const char *at_point, *at_return;
    VECTOR(struct bpf_programs *) loads; // The first load has the maps.
    struct timing_state *state;          // Shared with the kernel and the keeper.
};

// Each load takes a millisecond or two, so this loads the `likely` ones at once. Lists of names end
// with NULL, and may include empty names.
MUST_CHECK struct error *timing_programs_init(struct timing_programs *programs,
                                              const char *const *likely, bool in_namespace);
void timing_programs_deinit(struct timing_programs *programs);
MUST_CHECK struct error *timing_programs_load(struct timing_programs *programs,
                                              const char *const *names);
// NULL if the program is not loaded.
const struct bpf_programs *timing_programs_holder(const struct timing_programs *programs,
                                                  const char *name);

// These return descriptors.
int timing_program(const struct timing_programs *programs, const char *name);
int timing_map(const struct timing_programs *programs, const char *name);
