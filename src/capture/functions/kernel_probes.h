// Attaches to the kernel's and its modules' functions.
//
// The kernel's own functions get fentry and fexit where it supports them. A module's functions get
// kprobes, which can wait for the module, and do not keep it from being removed.
#pragma once

#include "capture/functions/attachments.h"
#include "capture/functions/kernel_prototypes.h"
#include "capture/functions/probe_events.h"
#include "capture/functions/timed_functions.h"

// The kernel takes tens of milliseconds to attach to each function, and as long to detach.
#define MAX_KERNEL_FUNCTIONS 256

struct kernel_outcome {
    bool has_module, has_match;
    uint64_t load_id; // The module's, when it was last searched.
};

// To initialise, zero the struct and set the first group of members.
struct kernel_probes {
    const struct plan *plan;
    struct sender *sender;
    struct attachments *attachments;
    struct timed_functions *functions;
    struct probe_events *events;

    VECTOR(struct kernel_outcome) outcomes; // By request.
    struct string_pool attached;
    struct kernel_prototypes prototypes;
    bool lacks_fentry;
};

void kernel_probes_deinit(struct kernel_probes *probes);
// Whether the request names the kernel, or a module that is loaded.
bool request_is_for_kernel(const struct function_request *request);
// Attaches to the functions that the request now matches and that are not yet attached. A request
// without a module is searched for everywhere. `is_late` says that the recording has begun.
MUST_CHECK struct error *kernel_probes_search(struct kernel_probes *probes, size_t request,
                                              bool is_late);
// For a request that may name a module which is yet to be loaded.
MUST_CHECK struct error *kernel_probes_await(struct kernel_probes *probes, size_t request);
