// Keeps the roster equal to the processes of a control group.
//
// The kernel limits the events to the group, but writes no record when a process is moved in or
// out. One that joins is noticed by its first record, and one that leaves by listing the group.
#include "capture/roster.h"
#include "capture/sources/source.h"
#include "capture/sources/tasks.h"
#include "system/control_group.h"

static bool is_running(uint32_t pid)
{
    struct task_status status;
    return task_read_status((pid_t)pid, &status) && !status.exited;
}

// The kernel turns a group's events on just before it switches to one of its threads, so an NMI or
// a tracepoint can still catch the thread before.
static bool admit(struct capture *capture, struct message origin)
{
    if (!origin.pid || origin.pid == (uint32_t)getpid())
        return false;
    // Whether it is running is asked last, since a process leaves the list as it ends.
    AUTO_VECTOR struct id_vector members = {0};
    if (is_running(origin.pid))
        control_group_list_processes(capture->target->cgroup_folder, &members);
    if (!id_vector_contains(&members, origin.pid))
        return !is_running(origin.pid);
    tasks_describe_process(capture, (pid_t)origin.pid, origin.time_ns);
    return true;
}

static void start_members(void *state, struct capture *capture)
{
    if (capture->target->follows_cgroup)
        capture->roster->admit = admit;
}

static void compare_members(void *state, struct capture *capture)
{
    struct roster *roster = capture->roster;
    if (!capture->target->follows_cgroup)
        return;
    uint64_t now_ns = capture_message_now(capture, MESSAGE_ROW).time_ns;
    AUTO_VECTOR struct id_vector members = {0};
    CLEANUP(id_map_deinit) struct id_map listed = {0};
    control_group_list_processes(capture->target->cgroup_folder, &members);
    vector_for_each (pid, &members)
        id_map_number(&listed, 0, *pid);
    vector_for_each (thread, &roster->threads)
        if (thread->live_threads && !id_map_get(&listed, 0, thread->pid) && is_running(thread->pid))
            roster_remove_process(roster, thread->pid, now_ns);
}

static bool is_wanted(const struct plan *plan)
{
    return plan->cgroup;
}

static void close_members(void *state)
{
}

const struct source_type cgroup_members_source = {
    .is_wanted = is_wanted,
    .start = start_members,
    .drain = compare_members,
    .close = close_members,
};
