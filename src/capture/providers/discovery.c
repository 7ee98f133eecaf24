#include "capture/providers/discovery.h"

#include "capture/task_table.h"
#include "os/clock.h"

// A process with a great many mappings is looked at less often: for this fraction of the time.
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
    return clock_now_ns() +
           maximum(delays_ms[visit->round] * NS_PER_MS, visit->cost_ns * COST_FRACTION);
}

static void schedule(struct discovery *discovery, pid_t pid)
{
    struct visit *visit = NULL;
    for (size_t i = discovery->visits.count; i-- > 0 && !visit;)
        if (discovery->visits.items[i].pid == pid)
            visit = &discovery->visits.items[i];
    if (!visit) {
        vector_push(&discovery->visits, (struct visit){pid, .due_ns = UINT64_MAX});
        visit = vector_last(&discovery->visits);
    }
    visit->round = 0;
    visit->due_ns = minimum(visit->due_ns, next_due_ns(visit));
}

void discovery_start(struct discovery *discovery, const struct capture *capture,
                     struct id_vector *ret)
{
    AUTO_VECTOR struct id_vector all = {0};
    process_list_all(&all);
    const struct target *target = capture->target;
    vector_for_each (pid, &all) {
        bool inside = capture->plan->whole_system || (pid_t)*pid == target->command.pid ||
                      id_vector_contains(&target->running_pids, *pid);
        *id_map_slot(&discovery->processes, 0, *pid) = inside ? INSIDE : OUTSIDE;
        if (!inside)
            continue;
        vector_push(ret, *pid);
        // It may be in the middle of starting.
        vector_push(&discovery->visits, (struct visit){(pid_t)*pid, .round = 1});
        vector_last(&discovery->visits)->due_ns = next_due_ns(vector_last(&discovery->visits));
    }
}

// By its nearest ancestor that is known. The orphans of a command become our own children.
static enum membership classify(const struct discovery *discovery, const struct capture *capture,
                                pid_t pid)
{
    struct task_status status = {.parent_pid = pid};
    if (capture->plan->whole_system)
        return INSIDE;
    if (capture->target->follows_cgroup)
        return task_table_find(capture->tasks, (uint32_t)pid) ? INSIDE : OUTSIDE;
    for (int i = 0; i < MAX_ANCESTORS && task_read_status(status.parent_pid, &status); i++) {
        if (status.parent_pid == getpid())
            return capture->target->command.pid ? INSIDE : OUTSIDE;
        enum membership known = id_map_get(&discovery->processes, 0, (uint64_t)status.parent_pid);
        if (known)
            return known;
    }
    return OUTSIDE;
}

static void list_processes(struct discovery *discovery, const struct capture *capture)
{
    AUTO_VECTOR struct id_vector all = {0};
    process_list_all(&all);
    struct id_map listed = {0};
    vector_for_each (pid, &all) {
        enum membership known = id_map_get(&discovery->processes, 0, *pid);
        // A process can be moved into a control group at any time.
        enum membership membership = known && !capture->target->follows_cgroup
                                         ? known
                                         : classify(discovery, capture, (pid_t)*pid);
        if (membership == INSIDE && known != INSIDE)
            schedule(discovery, (pid_t)*pid);
        *id_map_slot(&listed, 0, *pid) = membership;
    }
    id_map_deinit(&discovery->processes);
    discovery->processes = listed;
}

void discovery_poll(struct discovery *discovery, const struct capture *capture,
                    process_visitor *visitor, void *context)
{
    uint64_t now_ns = clock_now_ns();
    if (now_ns >= discovery->next_listing_ns) {
        list_processes(discovery, capture);
        uint64_t interval_ns =
            (capture->perf_allowed && !capture->target->follows_cgroup ? 500 : 50) * NS_PER_MS;
        discovery->next_listing_ns =
            now_ns + maximum(interval_ns, (clock_now_ns() - now_ns) * COST_FRACTION);
    }
    vector_for_each (pid, &capture->loading_pids)
        schedule(discovery, (pid_t)*pid);

    size_t kept = 0;
    vector_for_each (visit, &discovery->visits) {
        if (visit->due_ns <= now_ns) {
            uint64_t start_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
            bool last = visit->round + 1 == ARRAY_COUNT(delays_ms);
            // Without perf events, nothing tells of an exec or a dlopen, so the visits go on.
            if (!visitor(context, visit->pid) || (last && capture->perf_allowed))
                continue;
            visit->cost_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns;
            visit->round += !last;
            visit->due_ns = next_due_ns(visit);
        }
        discovery->visits.items[kept++] = *visit;
    }
    discovery->visits.count = kept;
}
