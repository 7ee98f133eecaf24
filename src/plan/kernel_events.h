// The kernel's events that a plan asks for, and how much of each this user can have.
#pragma once

#include "base/error.h"
#include "base/vector.h"
#include "system/system_calls.h"

enum kernel_group {
    GROUP_PROCESS,
    GROUP_THREAD,
    GROUP_IMAGE,
    GROUP_MODULE,
    GROUP_CSWITCH,
    GROUP_WAKEUP,
    GROUP_IRQ,
    GROUP_SOFTIRQ,
    GROUP_DISK,
    GROUP_FILE,
    GROUP_FAULTS,
    GROUP_SYSCALL,
    GROUP_NETWORK,
    GROUP_WAIT,
    GROUP_LOCK,
    GROUP_COUNT,
};

#define GROUP_BIT(group) (1U << (group))

// The groups that mostly serve to explain other events.
#define CONTEXT_GROUPS                                                                             \
    (GROUP_BIT(GROUP_PROCESS) | GROUP_BIT(GROUP_THREAD) | GROUP_BIT(GROUP_IMAGE) |                 \
     GROUP_BIT(GROUP_MODULE))

extern const char *const kernel_group_names[GROUP_COUNT];

struct tracepoint_request {
    char *pattern; // subsystem:event, with the wildcards of a shell.
    bool stacks;
};

// A zeroed struct asks for nothing.
struct kernel_requests {
    unsigned groups, stacked_groups; // A bit for each group.
    // A switch has a stack for a preempted thread too, not only for one that blocks.
    bool preemption_stacks;
    VECTOR(struct tracepoint_request) tracepoints;
    VECTOR(struct system_call_id) calls; // Have stacks if GROUP_SYSCALL is stacked.
    bool traces_every_call;              // GROUP_SYSCALL was asked for, and not only its stacks.
    bool static_probe_stacks;
    bool with_data; // Events keep the fields that hold what programs write, send or receive.
    bool
        with_arguments; // The whole system's processes have their command lines, whoever runs them.
};

void kernel_requests_deinit(struct kernel_requests *requests);
// `list` is NAME,... as for --trace.
MUST_CHECK struct error *kernel_requests_add(struct kernel_requests *requests, const char *list,
                                             bool stacks);

// `list` is NAME,... as for --syscall.
MUST_CHECK struct error *kernel_requests_add_calls(struct kernel_requests *requests,
                                                   const char *list);
// Call this after all requests are added. With --syscall, it limits --stacks syscall to the named
// calls.
void kernel_requests_complete(struct kernel_requests *requests);
// Returns an error if only 32-bit processes can make the call here.
MUST_CHECK struct error *check_call_is_native(const struct system_call_id *call);

static inline bool kernel_requests_any(const struct kernel_requests *requests)
{
    return requests->groups || requests->tracepoints.count || requests->calls.count;
}

// Why a group cannot be recorded in full, with the remedy.
struct shortfall {
    struct error *refusal; // NULL if there is no shortfall. The caller owns it.
    const char *instead;   // What is recorded then, or NULL if nothing is.
};

#define PROCESSES_WITHOUT_STATUS "processes were recorded without their exit status"
#define LOCKS_WITHOUT_NAMES "the kernel's locks were recorded without their names and holders"
#define FILES_WITHOUT_PATHS "files were recorded without their paths"

struct shortfall kernel_group_shortfall(enum kernel_group group);
// NULL if the group's events can have stacks.
MUST_CHECK struct error *kernel_group_check_stacks(enum kernel_group group);
