#include "plan/kernel_events.h"

#include <strings.h>
#include <unistd.h>

#include "base/suggest.h"
#include "base/text.h"
#include "system/bpf/programs.h"
#include "system/perf_access.h"
#include "system/tracepoints/tracepoints.h"

const char *const kernel_group_names[GROUP_COUNT] = {
    [GROUP_PROCESS] = "process", [GROUP_THREAD] = "thread",   [GROUP_IMAGE] = "image",
    [GROUP_MODULE] = "module",   [GROUP_CSWITCH] = "cswitch", [GROUP_WAKEUP] = "wakeup",
    [GROUP_IRQ] = "irq",         [GROUP_SOFTIRQ] = "softirq", [GROUP_DISK] = "disk",
    [GROUP_FILE] = "file",       [GROUP_FAULTS] = "faults",   [GROUP_SYSCALL] = "syscall",
    [GROUP_NETWORK] = "network", [GROUP_WAIT] = "wait",       [GROUP_LOCK] = "lock",
};

static const struct {
    const char *required; // Without this tracepoint, nothing is recorded.
    const char *optional; // Without this tracepoint, the recording has what `instead` says.
    const char *instead;
    bool bpf; // BPF takes the place of the optional tracepoint.
} needs[GROUP_COUNT] = {
    [GROUP_IMAGE] = {NULL, "syscalls:sys_enter_munmap", "images were recorded without unloads"},
    [GROUP_MODULE] = {"module:module_load"},
    [GROUP_CSWITCH] = {NULL, "sched:sched_switch",
                       "context switches were recorded without the kind of sleep"},
    [GROUP_WAKEUP] = {"sched:sched_waking"},
    [GROUP_IRQ] = {"irq:irq_handler_entry"},
    [GROUP_SOFTIRQ] = {"irq:softirq_entry"},
    [GROUP_DISK] = {"block:block_rq_issue"},
    [GROUP_FILE] = {"raw_syscalls:sys_enter", NULL, FILES_WITHOUT_PATHS, .bpf = true},
    [GROUP_FAULTS] = {.instead = "only page faults in user mode were recorded"},
    [GROUP_SYSCALL] = {"raw_syscalls:sys_enter"},
    [GROUP_NETWORK] = {"net:net_dev_start_xmit", "sock:sock_send_length",
                       "the network was recorded without each socket's sends and receives"},
    [GROUP_WAIT] = {"sched:sched_switch", .bpf = true},
    [GROUP_LOCK] = {"lock:contention_begin", NULL, LOCKS_WITHOUT_NAMES, .bpf = true},
};

void kernel_requests_deinit(struct kernel_requests *requests)
{
    vector_for_each (request, &requests->tracepoints)
        free(request->pattern);
    vector_deinit(&requests->tracepoints);
    vector_deinit(&requests->calls);
}

static struct error *explain_unknown_group(const char *name)
{
    AUTO_VECTOR struct text_vector names = {0};
    AUTO_VECTOR struct buffer list = {0};
    for (unsigned group = 0; group < GROUP_COUNT; group++) {
        vector_push(&names, kernel_group_names[group]);
        buffer_printf(&list, "%s, ", kernel_group_names[group]);
    }
    AUTO_FREE char *near = *name ? suggest_names(name, &names) ?: tracepoints_suggest(name) : NULL;
    if (near)
        return error_usage("'%s' is no group of kernel events; did you mean %s?", name, near);
    return error_usage("'%s' is no group of kernel events; give %sor a tracepoint as "
                       "SUBSYSTEM:EVENT",
                       name, buffer_text(&list));
}

static struct error *add_tracepoint(struct kernel_requests *requests, const char *name, bool stacks)
{
    const char *colon = strchr(name, ':');
    if (colon == name || !colon[1] || strchr(colon + 1, ':') || strpbrk(name, "/. "))
        return error_usage("'%s' is no name of a tracepoint; give SUBSYSTEM:EVENT, such as "
                           "sched:sched_migrate_task or 'ext4:*'",
                           name);
    vector_for_each (request, &requests->tracepoints) {
        if (text_equal(request->pattern, name)) {
            request->stacks |= stacks;
            return NULL;
        }
    }
    vector_push(&requests->tracepoints, {text_copy(name), stacks});
    return NULL;
}

static struct error *add_group(struct kernel_requests *requests, const char *name, bool stacks)
{
    for (unsigned group = 0; group < GROUP_COUNT; group++) {
        if (strcasecmp(name, kernel_group_names[group]) == 0) {
            requests->groups |= GROUP_BIT(group);
            requests->stacked_groups |= stacks ? GROUP_BIT(group) : 0;
            requests->preemption_stacks |= stacks && group == GROUP_CSWITCH;
            requests->traces_every_call |= !stacks && group == GROUP_SYSCALL;
            return NULL;
        }
    }
    return explain_unknown_group(name);
}

struct error *kernel_requests_add(struct kernel_requests *requests, const char *list, bool stacks)
{
    AUTO_FREE char *copy = text_copy(list);
    char *rest = copy;
    for (const char *name; (name = strsep(&rest, ","));) {
        if (stacks && text_equal(name, "usdt"))
            requests->static_probe_stacks = true;
        else
            TRY((strchr(name, ':') ? add_tracepoint : add_group)(requests, name, stacks));
    }
    return NULL;
}

struct error *kernel_requests_add_calls(struct kernel_requests *requests, const char *list)
{
    AUTO_FREE char *copy = text_copy(list);
    char *rest = copy;
    for (const char *name; (name = strsep(&rest, ","));) {
        struct system_call_id call;
        TRY(system_call_find(name, &call));
        bool is_new = true;
        vector_for_each (other, &requests->calls)
            is_new &= !text_equal(other->name, call.name);
        if (is_new)
            vector_push(&requests->calls, call);
    }
    return NULL;
}

void kernel_requests_complete(struct kernel_requests *requests)
{
    if (requests->calls.count && !requests->traces_every_call)
        requests->groups &= ~GROUP_BIT(GROUP_SYSCALL);
}

struct error *check_call_is_native(const struct system_call_id *call)
{
    return call->numbers[0] >= 0
               ? NULL
               : error_failure("on this architecture only 32-bit processes call %s; --trace "
                               "syscall shows what others call instead",
                               call->name);
}

static struct error *check_tracepoint(const char *name)
{
    if (!name)
        return NULL;
    CLEANUP(tracepoints_destroyp) struct tracepoints *tracepoints = NULL;
    TRY(tracepoints_create(&tracepoints));
    TRY(perf_check_tracepoint_data());
    if (!tracepoints_find_named(tracepoints, name))
        return error_failure("this kernel has no tracepoint %s; use a newer one, or one built "
                             "with more of tracing",
                             name);
    return NULL;
}

struct shortfall kernel_group_shortfall(enum kernel_group group)
{
    // A kernel that was built without modules has none to miss.
    if (group == GROUP_MODULE && access("/proc/modules", F_OK) < 0)
        return (struct shortfall){0};
    struct error *refusal = perf_check_user_sampling() ?: check_tracepoint(needs[group].required);
    if (refusal)
        return (struct shortfall){refusal};
    refusal = group == GROUP_FAULTS ? perf_check_kernel_sampling()
              : needs[group].bpf    ? bpf_programs_check_support()
                                    : check_tracepoint(needs[group].optional);
    return (struct shortfall){refusal, needs[group].instead};
}

struct error *kernel_group_check_stacks(enum kernel_group group)
{
    if (group == GROUP_PROCESS || group == GROUP_THREAD || group == GROUP_IMAGE)
        return error_failure("the kernel gives no stack with these; use --stacks %s",
                             group == GROUP_IMAGE ? "syscalls:sys_enter_mmap"
                                                  : "task:task_newtask");
    if (group == GROUP_WAIT)
        return error_failure("the switch that follows each of these has its stack; use --stacks "
                             "cswitch");
    if (group == GROUP_CSWITCH)
        return perf_check_kernel_sampling();
    struct shortfall shortfall = kernel_group_shortfall(group);
    if (!shortfall.instead)
        return shortfall.refusal;
    error_destroy(shortfall.refusal);
    return NULL;
}
