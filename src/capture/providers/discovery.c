#include "capture/providers/discovery.h"

// A process with a great many mappings is looked at less often: looks take at most this fraction of
// the time.
#define COST_FRACTION 50
#define MAX_ANCESTORS 64

static const uint64_t delays_ms[] = {2, 20, 200, 1000};

enum membership {
    OUTSIDE = 1,
    INSIDE,
};

void discovery_deinit(struct discovery *discovery)
{
    vector_deinit(&discovery->visits);
    id_map_deinit(&discovery->processes);
}

static uint64_t next_due_ns(const struct visit *visit)
{
    return pacer_next_ns(&visit->pacer, COST_FRACTION, delays_ms[visit->round] * NS_PER_MS);
}

void discovery_schedule(struct discovery *discovery, pid_t pid)
{
    struct visit *visit = NULL;
    for (size_t i = discovery->visits.count; i-- > 0 && !visit;)
        if (discovery->visits.items[i].pid == pid)
            visit = &discovery->visits.items[i];
    if (!visit) {
        vector_push(&discovery->visits, (struct visit){pid, .pacer.due_ns = UINT64_MAX});
        visit = vector_last(&discovery->visits);
    }
    visit->round = 0;
    visit->pacer.due_ns = minimum(visit->pacer.due_ns, next_due_ns(visit));
}

void discovery_start(struct discovery *discovery, struct id_vector *ret)
{
    AUTO_VECTOR struct id_vector all = {0};
    process_list_all(&all);
    const struct target *target = discovery->scope->target;
    vector_for_each (pid, &all) {
        bool inside = discovery->scope->plan->whole_system || (pid_t)*pid == target->command.pid ||
                      id_vector_contains(&target->running_pids, *pid);
        *id_map_slot(&discovery->processes, 0, *pid) = inside ? INSIDE : OUTSIDE;
        if (!inside)
            continue;
        vector_push(ret, *pid);
        // The process may be in the middle of starting.
        vector_push(&discovery->visits, (struct visit){(pid_t)*pid, .round = 1});
        vector_last(&discovery->visits)->pacer.due_ns =
            next_due_ns(vector_last(&discovery->visits));
    }
}

// Classifies a process by its nearest known ancestor. The orphans of a command become our own
// children.
static enum membership classify(const struct discovery *discovery, pid_t pid)
{
    struct task_status status = {.parent_pid = pid};
    if (discovery->scope->plan->whole_system)
        return INSIDE;
    if (discovery->scope->target->follows_cgroup)
        return task_table_find(discovery->tasks, (uint32_t)pid) ? INSIDE : OUTSIDE;
    for (int i = 0; i < MAX_ANCESTORS && task_read_status(status.parent_pid, &status); i++) {
        if (status.parent_pid == getpid())
            return discovery->scope->target->command.pid ? INSIDE : OUTSIDE;
        enum membership known = id_map_get(&discovery->processes, 0, (uint64_t)status.parent_pid);
        if (known)
            return known;
    }
    return OUTSIDE;
}

static void list_processes(struct discovery *discovery)
{
    AUTO_VECTOR struct id_vector all = {0};
    process_list_all(&all);
    struct id_map listed = {0};
    vector_for_each (pid, &all) {
        enum membership known = id_map_get(&discovery->processes, 0, *pid);
        // A process can be moved into a control group at any time.
        enum membership membership = known && !discovery->scope->target->follows_cgroup
                                         ? known
                                         : classify(discovery, (pid_t)*pid);
        if (membership == INSIDE && known != INSIDE)
            discovery_schedule(discovery, (pid_t)*pid);
        *id_map_slot(&listed, 0, *pid) = membership;
    }
    id_map_deinit(&discovery->processes);
    discovery->processes = listed;
}

// Returns whether the process needs another visit.
static bool make_visit(const struct discovery *discovery, struct visit *visit,
                       process_visitor *visitor, void *context)
{
    pacer_begin(&visit->pacer);
    bool last = visit->round + 1 == ARRAY_COUNT(delays_ms);
    // Without perf events, nothing tells of an exec or a dlopen, so the visits go on.
    if (!visitor(context, visit->pid) || (last && discovery->scope->perf_allowed))
        return false;
    visit->round += !last;
    pacer_end(&visit->pacer, COST_FRACTION, delays_ms[visit->round] * NS_PER_MS);
    return true;
}

void discovery_poll(struct discovery *discovery, process_visitor *visitor, void *context)
{
    uint64_t now_ns = clock_now_ns();
    if (now_ns >= discovery->listings.due_ns) {
        pacer_begin(&discovery->listings);
        list_processes(discovery);
        uint64_t interval_ns =
            (discovery->scope->perf_allowed && !discovery->scope->target->follows_cgroup ? 500
                                                                                         : 50) *
            NS_PER_MS;
        pacer_end(&discovery->listings, COST_FRACTION, interval_ns);
    }

    vector_retain(visit, &discovery->visits,
                  visit->pacer.due_ns > now_ns || make_visit(discovery, visit, visitor, context));
}
