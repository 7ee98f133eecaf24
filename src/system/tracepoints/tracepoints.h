// The kernel's tracepoints.
#pragma once

#include "base/arena.h"
#include "base/cleanup.h"
#include "system/tracepoints/records.h"

struct tracepoints;

// Uses tracefs where it is mounted. Otherwise mounts it for this process alone, if allowed.
MUST_CHECK struct error *tracepoints_create(struct tracepoints **ret);
void tracepoints_destroy(struct tracepoints *tracepoints);
DEFINE_DESTROYP(tracepoints)
// Opens the root of tracefs, found as by tracepoints_create. Returns -1 and sets errno on failure.
int tracefs_open_for_writing(void);

// NULL if this kernel has no such tracepoint. It lives as long as `tracepoints`.
const struct tep_event *tracepoints_find(struct tracepoints *tracepoints, const char *subsystem,
                                         const char *name);
// Like tracepoints_find, for subsystem:event.
const struct tep_event *tracepoints_find_named(struct tracepoints *tracepoints, const char *name);
// Returns the id that perf_event_open takes. Every record of the tracepoint starts with it, in 16
// bits.
unsigned tracepoint_id(const struct tep_event *tracepoint);

// Appends the names that `pattern` matches, which are kept in `arena`. With none, the usage error
// gives near matches.
MUST_CHECK struct error *tracepoints_match(const char *pattern, struct arena *arena,
                                           struct text_vector *ret);
// Like `suggest_names`, for a name with or without its subsystem.
char *tracepoints_suggest(const char *typed);

// NULL if this user can record tracepoints on every CPU; otherwise the reason and the remedy.
MUST_CHECK struct error *tracepoints_check_access(void);
