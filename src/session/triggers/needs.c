#include "session/triggers/needs.h"

#include <errno.h>

#include "base/text.h"
#include "capture/collectors/kernel/tracer.h"
#include "session/marks.h"
#include "session/triggers/candidates.h"
#include "system/processes.h"
#include "system/published/guid.h"
#include "system/published/program_catalog.h"
#include "system/tracepoints/tracepoints.h"

#define WILDCARDS "*?["
#define LAST_LEVEL 5

// The fields of a probe's pass.
static const struct event_field pass[] = {{"cycles"}, {"duration_ns"}};

// Each list ends with NULL. thread_state is left out, as it tells of no change.
static const struct event_type *const events_of_group[GROUP_COUNT][7] = {
    [GROUP_PROCESS] = {&process_start_event, &process_exec_event, &process_exit_event},
    [GROUP_THREAD] = {&thread_start_event, &thread_rename_event, &thread_exit_event},
    [GROUP_IMAGE] = {&image_load_event, &image_unload_event},
    [GROUP_MODULE] = {&module_load_event, &module_unload_event},
    [GROUP_CSWITCH] = {&switch_in_event, &switch_out_event},
    [GROUP_WAKEUP] = {&wakeup_event},
    [GROUP_IRQ] = {&irq_event},
    [GROUP_SOFTIRQ] = {&softirq_event},
    [GROUP_DISK] = {&disk_io_event},
    [GROUP_FILE] = {&file_open_event, &file_read_event, &file_write_event, &file_sync_event,
                    &file_close_event},
    [GROUP_FAULTS] = {&page_fault_event},
    [GROUP_SYSCALL] = {&syscall_enter_event, &syscall_exit_event},
    [GROUP_NETWORK] = {&tcp_state_event, &tcp_retransmit_event, &socket_send_event,
                       &socket_receive_event, &packet_send_event, &packet_receive_event},
    [GROUP_WAIT] = {&wait_on_event},
    [GROUP_LOCK] = {&lock_wait_event},
};

static struct error *add_kernel_groups(struct candidates *candidates, struct plan *plan,
                                       struct feasibility *ret)
{
    unsigned groups = 0;
    for (enum kernel_group group = 0; group < GROUP_COUNT; group++)
        for (const struct event_type *const *type = events_of_group[group]; *type; type++)
            groups |= candidates_offer(candidates, *type, NULL) ? GROUP_BIT(group) : 0;
    TRY(candidates_explain(candidates, "there is no event",
                           "name one such as kernel:disk_io, or a tracepoint as SUBSYSTEM:EVENT"));
    plan->kernel.groups |= groups;
    for (enum kernel_group group = 0; group < GROUP_COUNT && !ret->obstacle; group++) {
        struct shortfall shortfall =
            groups & GROUP_BIT(group) ? kernel_group_shortfall(group) : (struct shortfall){0};
        // The recording itself tells of a group that it has only in part.
        if (shortfall.instead)
            error_destroy(shortfall.refusal);
        else
            *ret = (struct feasibility){shortfall.refusal, groups == GROUP_BIT(group)};
    }
    return NULL;
}

// A pattern is about the calls that --syscall names.
static struct error *add_system_call(const struct condition *condition, struct plan *plan,
                                     struct feasibility *ret)
{
    if (!strpbrk(condition->event, WILDCARDS))
        TRY(kernel_requests_add_calls(&plan->kernel, condition->event));
    if (!plan->kernel.calls.count)
        return error_usage("'%s' names no system call; list those to watch with --syscall",
                           condition->event);
    *ret = (struct feasibility){kernel_group_shortfall(GROUP_SYSCALL).refusal, true};
    return NULL;
}

static bool offer_tracepoint(struct candidates *candidates, struct tracepoints *tracepoints,
                             const char *name, bool with_data)
{
    const struct tep_event *format = tracepoints_find_named(tracepoints, name);
    AUTO_VECTOR struct tracepoint_columns columns = {0};
    if (format)
        tracepoint_list_columns(format, with_data, &columns);
    struct event_field fields[MAX_EVENT_FIELDS];
    const char *colon = strchr(name, ':');
    AUTO_FREE char *subsystem = text_format("%.*s", (int)(colon - name), name);
    struct event_type type = {subsystem, colon + 1, .fields = fields};
    for (; type.field_count < minimum(columns.count, (size_t)MAX_EVENT_FIELDS); type.field_count++)
        fields[type.field_count] = field_of_column(&columns.items[type.field_count]);
    return candidates_offer(candidates, &type, NULL);
}

static struct error *add_tracepoints(struct candidates *candidates, struct plan *plan,
                                     struct feasibility *ret)
{
    const struct condition *condition = candidates->condition;
    CLEANUP(arena_deinit) struct arena arena = {0};
    CLEANUP(tracepoints_destroyp) struct tracepoints *tracepoints = NULL;
    AUTO_VECTOR struct text_vector names = {0};
    const char *pattern = arena_format(&arena, "%s:%s", condition->provider, condition->event);
    *ret =
        (struct feasibility){tracepoints_check_access() ?: tracepoints_create(&tracepoints), true};
    if (ret->obstacle)
        return NULL;
    TRY(tracepoints_match(pattern, &arena, &names));
    vector_for_each (name, &names)
        if (offer_tracepoint(candidates, tracepoints, *name, plan->kernel.with_data))
            TRY(kernel_requests_add(&plan->kernel, *name, false));
    return candidates_explain(candidates, "there is no tracepoint", "leave it out");
}

// Only root can list the subsystems, so the usual ones are known by name.
static bool is_subsystem(const char *provider)
{
    static const char *const usual[] = {"block", "cgroup", "exceptions",   "ext4",      "filemap",
                                        "irq",   "kmem",   "kvm",          "module",    "net",
                                        "oom",   "power",  "raw_syscalls", "sched",     "signal",
                                        "skb",   "sock",   "syscalls",     "task",      "tcp",
                                        "timer", "vmscan", "workqueue",    "writeback", "xfs"};
    for (size_t i = 0; i < ARRAY_COUNT(usual); i++)
        if (text_equal(provider, usual[i]))
            return true;
    if (strpbrk(provider, WILDCARDS "/."))
        return false;
    CLEANUP(arena_deinit) struct arena arena = {0};
    AUTO_VECTOR struct text_vector names = {0};
    error_destroy(tracepoints_match(arena_format(&arena, "%s:*", provider), &arena, &names));
    return names.count;
}

static void offer_program(struct candidates *candidates, const struct program_memory *memory)
{
    struct catalog_entry entry;
    struct event_field fields[MAX_ENTRY_FIELDS];
    for (unsigned id = 1, limit = catalog_limit(memory); id < limit; id++) {
        if (!catalog_read(memory, id, &entry))
            continue;
        struct event_type type = {PROBE_PROVIDER, entry.provider, .field_count = 2, .fields = pass};
        if (entry.heading.kind == KT_ENTRY_EVENT) {
            for (unsigned i = 0; i < entry.field_count; i++)
                fields[i] = (struct event_field){entry.fields[i].name, entry.fields[i].kind};
            type = (struct event_type){entry.provider, entry.name, .opcode = entry.heading.opcode,
                                       .field_count = entry.field_count, .fields = fields};
        } else if (entry.heading.kind != KT_ENTRY_PROBE) {
            continue;
        }
        candidates_offer(candidates, &type, NULL);
    }
}

// A target that is running already can say what it has. It may yet load more, or start children.
static struct feasibility ask_programs(struct candidates *candidates, const struct plan *plan)
{
    AUTO_VECTOR struct id_vector named = {0};
    if (plan->process_name)
        process_list_named(plan->process_name, &named);
    vector_for_each (pid, &plan->pids)
        vector_push(&named, *pid);
    if (named.count && !plan->no_children)
        process_list_descendants(&named, &named);
    bool was_asked = false;
    vector_for_each (pid, &named) {
        AUTO_VECTOR struct program_memories found = {0};
        was_asked |= program_memory_search((pid_t)*pid, NULL, NULL, &found) == SEARCH_DONE;
        vector_for_each (memory, &found) {
            offer_program(candidates, memory);
            program_memory_deinit(memory);
        }
    }
    if (!was_asked)
        return (struct feasibility){0};
    struct error *err =
        candidates_explain(candidates, "so far the target has no",
                           "kerntide providers and kerntide probes -p PID list what it has");
    return (struct feasibility){err, err && err->number != ENOENT};
}

static struct error *add_probe(struct candidates *candidates, struct plan *plan,
                               struct feasibility *ret)
{
    const struct condition *condition = candidates->condition;
    const struct event_type type = {PROBE_PROVIDER, condition->event,
                                    .field_count = ARRAY_COUNT(pass), .fields = pass};
    int fields[MAX_COMPARISONS];
    CLEANUP(candidates_deinit) struct candidates any_probe = {condition};
    // A timed call has its arguments too, which are known only once its binary has been read.
    bool fits = candidates_offer(&any_probe, &type, fields);
    if (!fits && !plan->functions.timed.count)
        return take_pointer(any_probe.mismatch);
    // The program itself then leaves out the passes that are too quick to matter.
    uint64_t min_pass_ns = 0;
    for (unsigned i = 0; fits && i < condition->comparison_count; i++) {
        const struct field_condition *comparison = &condition->comparisons[i];
        bool is_floor =
            comparison->comparison == COMPARE_ABOVE || comparison->comparison == COMPARE_AT_LEAST;
        if (is_floor && text_equal(pass[fields[i]].name, "duration_ns") && comparison->real > 0)
            min_pass_ns = maximum(min_pass_ns, (uint64_t)minimum(comparison->real, 0x1p62));
    }
    plan->min_pass_ns = plan->probe_events ? minimum(plan->min_pass_ns, min_pass_ns) : min_pass_ns;
    plan->probes = plan->probe_events = true;
    if (!plan->functions.timed.count)
        *ret = ask_programs(candidates, plan);
    return NULL;
}

// Whether --usdt or --activity has asked for the condition's events.
static bool is_of_static_probes(const struct condition *condition, const struct function_plan *plan)
{
    vector_for_each (request, &plan->static_probes)
        if (static_probe_request_matches(request, condition->provider, condition->event))
            return true;
    vector_for_each (name, &plan->activities)
        if (text_equal(*name, condition->event))
            return true;
    return false;
}

// The user's own --provider for it, or NULL.
static const struct provider_request *find_request(const struct plan *plan, const char *provider)
{
    struct kt_guid wanted;
    if (!guid_parse(provider, &wanted))
        wanted = guid_of_provider(provider);
    vector_for_each (request, &plan->providers)
        if (memcmp(&request->rule.provider, &wanted, sizeof(wanted)) == 0 ||
            text_equal(request->name, provider))
            return request;
    return NULL;
}

// A provider that the user has narrowed stays so, as all of it might be too much to record.
static struct error *add_provider(struct candidates *candidates, struct plan *plan,
                                  struct feasibility *ret)
{
    const char *provider = candidates->condition->provider;
    provider = strpbrk(provider, WILDCARDS) ? "*" : provider;
    const struct provider_request *request = find_request(plan, provider);
    if (!request)
        TRY(provider_requests_add(&plan->providers, provider));
    *ret = ask_programs(candidates, plan);
    if (!ret->obstacle && request &&
        (request->rule.level < LAST_LEVEL || request->rule.any || request->rule.all))
        ret->obstacle = error_failure("it sees only the events that --provider lets through; to "
                                      "have them all, give %s no level or keywords",
                                      request->name);
    return NULL;
}

struct error *condition_add_to_plan(const struct condition *condition, struct plan *plan,
                                    struct feasibility *ret)
{
    *ret = (struct feasibility){0};
    if (condition->kind == CONDITION_COUNTER)
        return counter_condition_add_to_plan(condition, plan, ret);
    CLEANUP(candidates_deinit) struct candidates candidates = {condition};
    const char *provider = condition->provider;
    if (strcasecmp(provider, OWN_PROVIDER) == 0) {
        candidates_offer(&candidates, &mark_type, NULL);
        return candidates_explain(&candidates, "nothing can wait for", "write kerntide:mark");
    }
    if (strcasecmp(provider, KERNEL_PROVIDER) == 0)
        return add_kernel_groups(&candidates, plan, ret);
    if (strcasecmp(provider, PROBE_PROVIDER) == 0)
        return add_probe(&candidates, plan, ret);
    if (is_of_static_probes(condition, &plan->functions))
        return NULL;
    if (!find_request(plan, provider) && strcasecmp(provider, SYSCALL_PROVIDER) == 0)
        return add_system_call(condition, plan, ret);
    if (!find_request(plan, provider) && is_subsystem(provider))
        return add_tracepoints(&candidates, plan, ret);
    return add_provider(&candidates, plan, ret);
}
