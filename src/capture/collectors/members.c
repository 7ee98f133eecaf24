// Checks the task table against /proc, where the kernel's records alone do not keep it right.
//
// The task table decides whose samples and events are kept. After a lost record of a fork it would
// lack a process of the target, and after a lost exit it would include whichever process gets the
// id next.
//
// The kernel limits events to a control group itself, but writes no record when a process is moved
// in or out. A process that joins is noticed by its first record. Listing the group finds both
// joins and departures.
#include "capture/collectors/collector.h"
#include "capture/collectors/tasks.h"
#include "capture/pacer.h"
#include "system/control_group.h"

#define CHECK_INTERVAL_NS (50 * NS_PER_MS)
// A check is slow with many threads or groups, so checks take at most 1/TIME_FRACTION of the time.
#define TIME_FRACTION 100
// /proc has a thread's age in steps of 10 ms. No id is reused so soon.
#define AGE_TOLERANCE_NS (50 * NS_PER_MS)

struct members {
    const struct recording_scope *scope;
    struct task_reporter *reporter;
    struct pacer checks;
};

static bool is_running(uint32_t tid)
{
    uint64_t age_ns;
    return task_read_age((pid_t)tid, &age_ns);
}

// The kernel turns a group's events on just before it switches to one of its threads, so an NMI or
// a tracepoint can still catch the thread before.
static bool admit(void *state, struct message origin)
{
    struct members *members = state;
    if (!origin.pid || origin.pid == (uint32_t)getpid())
        return false;
    // A process leaves the group's list as it ends, so whether it is running is checked again last.
    AUTO_VECTOR struct id_vector listed = {0};
    if (is_running(origin.tid))
        control_group_list_processes(members->scope->target->cgroup_folder, &listed);
    if (!id_vector_contains(&listed, origin.pid))
        return !is_running(origin.tid);
    tasks_describe_process(members->reporter, (pid_t)origin.pid, origin.time_ns);
    return true;
}

static struct message moment_of(const struct known_thread *thread, uint64_t now_ns)
{
    return (struct message){
        .time_ns = now_ns, .pid = thread->pid, .tid = thread->tid, .cpu = EVENT_NO_CPU};
}

// Ends each thread that is gone, or whose id is now a younger thread's.
static void end_missing_threads(struct members *members, uint64_t now_ns)
{
    AUTO_VECTOR VECTOR(struct message) missing = {0};
    vector_for_each (thread, &members->reporter->tasks->threads) {
        uint64_t age_ns;
        if (thread->alive && (!task_read_age((pid_t)thread->tid, &age_ns) ||
                              thread->started_ns + age_ns + AGE_TOLERANCE_NS < now_ns))
            vector_push(&missing, moment_of(thread, now_ns));
    }
    vector_for_each (moment, &missing) {
        tasks_end_thread(members->reporter, *moment);
        task_table_remove_thread(members->reporter->tasks, moment->tid, now_ns);
    }
}

// Describes every process of the target, since the records of their threads and mappings may be
// lost too.
static void describe_family(struct members *members, uint64_t now_ns)
{
    AUTO_VECTOR struct id_vector pids = {0};
    if (members->scope->target->command.pid)
        command_list_children(&members->scope->target->command, &pids);
    vector_for_each (thread, &members->reporter->tasks->threads)
        if (thread->live_threads && !id_vector_contains(&pids, thread->pid))
            vector_push(&pids, thread->pid);
    // The children that --no-children left out cannot be told from later ones.
    if (!members->scope->plan->no_children)
        process_list_descendants(&pids, &pids);
    vector_for_each (pid, &pids)
        if (process_can_be_observed((pid_t)*pid))
            tasks_describe_process(members->reporter, (pid_t)*pid, now_ns);
}

static void compare_with_cgroup(struct members *members, uint64_t now_ns)
{
    struct task_table *tasks = members->reporter->tasks;
    AUTO_VECTOR struct id_vector pids = {0};
    CLEANUP(id_map_deinit) struct id_map listed = {0};
    control_group_list_processes(members->scope->target->cgroup_folder, &pids);
    vector_for_each (pid, &pids) {
        id_map_number(&listed, 0, *pid);
        const struct known_thread *first = task_table_recall(tasks, *pid);
        uint64_t age_ns = UINT64_MAX;
        if (first && first->live_threads)
            continue;
        // A young process's records are still to be read.
        task_read_age((pid_t)*pid, &age_ns);
        if (age_ns > AGE_TOLERANCE_NS)
            tasks_describe_process(members->reporter, (pid_t)*pid, now_ns);
    }
    vector_for_each (thread, &tasks->threads) {
        if (!thread->alive || id_map_get(&listed, 0, thread->pid) || !is_running(thread->tid))
            continue;
        struct message moment = moment_of(thread, now_ns);
        moment.kind = MESSAGE_TASK_EXITED;
        send_message(members->reporter->sender, moment, sizeof(moment));
        task_table_remove_thread(tasks, thread->tid, now_ns);
    }
}

static void check_members(void *state, uint64_t clock_ns, bool flushing)
{
    struct members *members = state;
    struct task_table *tasks = members->reporter->tasks;
    bool follows_cgroup = members->scope->target->follows_cgroup;
    if (clock_ns < members->checks.due_ns ||
        !(follows_cgroup || tasks->may_lack_records || tasks->may_miss_exits))
        return;
    pacer_begin(&members->checks);
    uint64_t now_ns = sender_now_ns(members->reporter->sender);
    if (tasks->may_lack_records || tasks->may_miss_exits)
        end_missing_threads(members, now_ns);
    if (follows_cgroup)
        compare_with_cgroup(members, now_ns);
    else if (tasks->may_lack_records)
        describe_family(members, now_ns);
    tasks->may_lack_records = false;
    pacer_end(&members->checks, TIME_FRACTION, CHECK_INTERVAL_NS);
}

void members_open(struct collectors *collectors, const struct recording_scope *scope,
                  struct task_reporter *reporter)
{
    struct members *members = collectors_add(collectors, struct members, .poll = check_members);
    *members = (struct members){scope, reporter};
    reporter->tasks->admit = scope->target->follows_cgroup ? admit : NULL;
    reporter->tasks->admit_context = members;
}
