// Which functions a recording times, and which static probes it records.
#pragma once

#include "base/error.h"
#include "base/vector.h"

// [MODULE:]NAME. For a static probe, the module is its provider; for a string, its function or
// probe.
struct function_request {
    char *text;    // As the user wrote it.
    char *module;  // A binary's path or name, a pattern of names, or a kernel module; or NULL.
    char *pattern; // The pattern for the name.
};

struct function_requests VECTOR_OF(struct function_request);

struct activity_bound {
    size_t activity;
    bool is_start;
    struct function_request probe;
};

// A zeroed plan asks for nothing.
struct function_plan {
    struct function_requests timed, static_probes;
    struct function_requests texts; // The arguments that are read as strings.
    VECTOR(char *) activities;      // The activities' names.
    VECTOR(struct activity_bound) activity_bounds;
};

void function_plan_deinit(struct function_plan *plan);
MUST_CHECK struct error *function_requests_add(struct function_requests *requests,
                                               const char *text);
// `text` is NAME=START,STOP,...
MUST_CHECK struct error *function_plan_add_activity(struct function_plan *plan, const char *text);

static inline bool function_plan_has_static_probes(const struct function_plan *plan)
{
    return plan->static_probes.count || plan->activities.count;
}

static inline bool function_plan_has_any(const struct function_plan *plan)
{
    return plan->timed.count || function_plan_has_static_probes(plan);
}

// Whether the request applies to the binary at `path`, as far as names tell.
bool function_request_names_binary(const struct function_request *request, const char *path);
// A dash in the pattern stands for two underscores too, as in DTrace.
bool static_probe_name_matches(const char *pattern, const char *name);
bool static_probe_request_matches(const struct function_request *request, const char *provider,
                                  const char *name);

// NULL if this user can probe functions; otherwise the reason and the remedy.
MUST_CHECK struct error *function_timing_check_access(void);
