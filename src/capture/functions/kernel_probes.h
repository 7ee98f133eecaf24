// Attaches to the kernel's and its modules' functions.
//
// The kernel's own get fentry and fexit where it has those. A module's get kprobes, which can wait
// for the module, and do not keep it from being removed.
#pragma once

#include "capture/functions/attachments.h"
#include "capture/functions/kernel_prototypes.h"
#include "capture/functions/probe_events.h"
#include "capture/functions/timed_functions.h"

// The kernel takes tens of milliseconds to attach to each, and as long to let go of it.
#define MAX_KERNEL_FUNCTIONS 256

struct kernel_outcome {
    bool has_module, has_match;
    uint64_t load_id; // Of the module, when it was last searched.
};

// Zeroed, with the first group set, it has attached nothing.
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
// Attaches what the request matches by now, and has not been attached. One without a module is
// looked for everywhere. `is_late` says that the recording has begun.
MUST_CHECK struct error *kernel_probes_search(struct kernel_probes *probes, size_t request,
                                              bool is_late);
// For a request that may name a module which is yet to be loaded.
MUST_CHECK struct error *kernel_probes_await(struct kernel_probes *probes, size_t request);
