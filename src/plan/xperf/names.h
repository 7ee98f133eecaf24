// Xperf's names for kernel events, most of which differ from those in a .wprp file.
#pragma once

#include "table/table.h"

struct xperf_name {
    const char *name;
    const char *in_profile; // WPR's name for it, or NULL if Linux has nothing like it.
};

struct xperf_names VECTOR_OF(struct xperf_name);

// Adds a kernel flag of -on, or each flag of a group. False if `name` is neither.
bool xperf_add_flags(const char *name, struct arena *arena, struct xperf_names *ret);
// The flags and groups that `name` may be a typo for, to be freed; or NULL.
char *xperf_suggest_flags(const char *name);

// Adds the table `flags`: each flag with its keyword in a profile, and each group with its flags.
void xperf_list_flags(struct answer *answer);

// An event of -stackwalk or -Pmc. Linux's own groups and tracepoints stand for themselves.
MUST_CHECK struct error *xperf_find_event(const char *name, struct xperf_name *ret);
