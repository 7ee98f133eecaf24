// The BPF programs of function timing, each loaded when it is first needed, and their maps.
#pragma once

#include "capture/functions/layout.h"
#include "system/bpf/programs.h"

// A zeroed one has none.
struct timing_programs {
    const char *at_point, *at_return;    // The names of the two that this recording's uprobes run.
    VECTOR(struct bpf_programs *) loads; // The first has the maps.
    struct timing_state *state;          // Shared with the kernel and the keeper.
};

// Each load takes a millisecond or two, so this loads the `likely` ones at once. Lists of names end
// with NULL, and may have empty ones.
MUST_CHECK struct error *timing_programs_init(struct timing_programs *programs,
                                              const char *const *likely, bool in_namespace);
void timing_programs_deinit(struct timing_programs *programs);
MUST_CHECK struct error *timing_programs_load(struct timing_programs *programs,
                                              const char *const *names);
// NULL if the program is not loaded.
const struct bpf_programs *timing_programs_holder(const struct timing_programs *programs,
                                                  const char *name);

// Descriptors.
int timing_program(const struct timing_programs *programs, const char *name);
int timing_map(const struct timing_programs *programs, const char *name);
