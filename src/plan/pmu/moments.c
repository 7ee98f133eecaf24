#include "plan/pmu/moments.h"

#include "base/numbers.h"
#include "base/text.h"
#include "plan/kernel_events.h"
#include "plan/pmu/requests.h"
#include "system/perf_access.h"
#include "system/tracepoints/tracepoints.h"

// A group without tracepoints here has no moment of its own in the kernel.
static const char *const group_tracepoints[GROUP_COUNT][2] = {
    [GROUP_PROCESS] = {"sched:sched_process_exec", "sched:sched_process_exit"},
    [GROUP_THREAD] = {"sched:sched_process_fork", "sched:sched_process_exit"},
    [GROUP_MODULE] = {"module:module_load", "module:module_free"},
    [GROUP_WAKEUP] = {"sched:sched_waking"},
    [GROUP_IRQ] = {"irq:irq_handler_entry", "irq:irq_handler_exit"},
    [GROUP_SOFTIRQ] = {"irq:softirq_entry", "irq:softirq_exit"},
    [GROUP_DISK] = {"block:block_rq_issue", "block:block_rq_complete"},
    [GROUP_SYSCALL] = {"raw_syscalls:sys_enter", "raw_syscalls:sys_exit"},
    [GROUP_NETWORK] = {"net:net_dev_start_xmit", "net:netif_receive_skb"},
    [GROUP_LOCK] = {"lock:contention_begin", "lock:contention_end"},
};

void pmc_moments_deinit(struct pmc_moments *moments)
{
    vector_deinit(&moments->tracepoints);
    arena_deinit(&moments->arena);
}

struct error *pmc_check_access(void)
{
    struct error *refusal = perf_check_whole_system();
    return refusal ? error_advice(error_context(refusal, "--pmc reads each CPU's counters"),
                                  "kerntide stat counts a command without that")
                   : NULL;
}

static void add_tracepoint(struct pmc_moments *moments, const char *name)
{
    // Half of a pair would say nothing of a handler.
    bool is_hard = text_starts_with(name, "irq:irq_handler_");
    bool is_soft = text_equal(name, "irq:softirq_entry") || text_equal(name, "irq:softirq_exit");
    moments->interrupts |= is_hard;
    moments->softirqs |= is_soft;
    if (!is_hard && !is_soft && !text_equal(name, "sched:sched_switch") &&
        !text_is_listed(name, &moments->tracepoints))
        vector_push(&moments->tracepoints, name);
}

static struct error *add_pattern(struct pmc_moments *moments, const char *pattern)
{
    if (text_equal(pattern, "sched:sched_switch"))
        return NULL;
    AUTO_VECTOR struct text_vector names = {0};
    TRY(tracepoints_check_access());
    TRY(tracepoints_match(pattern, &moments->arena, &names));
    if (names.count > MAX_PMC_EVENTS)
        return error_usage("counters can be read on up to %d events, and '%s' matches %zu; name "
                           "them one by one",
                           MAX_PMC_EVENTS, pattern, names.count);
    vector_for_each (name, &names)
        add_tracepoint(moments, *name);
    return NULL;
}

static struct error *add_group(struct pmc_moments *moments, enum kernel_group group)
{
    moments->faults |= group == GROUP_FAULTS;
    if (group == GROUP_CSWITCH || group == GROUP_FAULTS)
        return NULL;
    const char *const *names = group_tracepoints[group];
    if (!names[0])
        return error_failure("%s events are made of several of the kernel's; read on syscall, or "
                             "on a tracepoint as SUBSYSTEM:EVENT",
                             kernel_group_names[group]);
    for (size_t i = 0; i < ARRAY_COUNT(*group_tracepoints) && names[i]; i++) {
        struct error *err = add_pattern(moments, names[i]);
        if (err) {
            // The name that the user typed is valid, so this is not a usage error.
            err->kind = ERROR_FAILURE;
            return err;
        }
    }
    return NULL;
}

struct error *pmc_moments_add(struct pmc_moments *moments, const char *name)
{
    CLEANUP(kernel_requests_deinit) struct kernel_requests parsed = {0};
    TRY(kernel_requests_add(&parsed, name, false));
    return parsed.groups ? add_group(moments, (enum kernel_group)__builtin_ctz(parsed.groups))
                         : add_pattern(moments, name);
}
