// Looks for the functions and static probes that were asked for in each binary that the target has,
// and works out their uprobes.
#pragma once

#include "binary/binary.h"
#include "capture/functions/attachments.h"
#include "capture/functions/probe_events.h"
#include "capture/functions/timed_functions.h"

struct request_outcome {
    bool has_module, has_match;
    char *near_names; // Suggestions for a mistyped name, or NULL.
    uint32_t inlined_places;
};

// To initialise, zero the struct and set the first group of members.
struct function_finder {
    const struct plan *plan;
    struct sender *sender;
    struct symbol_search *search;
    struct timed_functions *functions;
    struct probe_events *events;

    // What has been found since the last `finder_forget_found`, which also closes the files.
    struct wanted_points points;
    struct uprobes loader_hooks;
    VECTOR(struct binary *) open_binaries;

    VECTOR(struct request_outcome) outcomes; // By request for a function.
    struct string_pool static_names;         // PROVIDER:NAME of every static probe seen.
    struct id_map seen_files;
    bool forbids_return_hooks; // Some binary seen so far forbids them.
    bool may_gain_code;        // Some binary seen so far can load or start others.
};

void finder_deinit(struct function_finder *finder);

// Returns false if the finder has been asked about that file before.
bool finder_is_new_file(struct function_finder *finder, const struct binary *binary);
// Takes over `binary`. Adds nothing from it if its matches would exceed the limit.
MUST_CHECK struct error *finder_search(struct function_finder *finder, struct binary *binary,
                                       const char *path);
void finder_forget_found(struct function_finder *finder);

// These two give NULL if the request has been met, and otherwise what the user can do about it.
// `is_final` says that no binary is still to come.
struct error *finder_explain_miss(struct function_finder *finder, size_t request, bool is_final);
struct error *finder_explain_static_miss(const struct function_finder *finder,
                                         const struct function_request *request, bool is_final);
// Whether no later binary could match the request.
bool finder_can_never_match(struct function_finder *finder, size_t request);
