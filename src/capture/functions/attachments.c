#include "capture/functions/attachments.h"

#include <errno.h>
#include <sched.h>

#include "binary/probing/point_roles.h"
#include "capture/sender.h"
#include "os/file.h"
#include "system/bpf/bpf.h"
#include "system/machine.h"
#include "system/perf_access.h"

static struct perf_event_attr describe_event(uint64_t tracepoint)
{
    return (struct perf_event_attr){
        .type = PERF_TYPE_TRACEPOINT, .config = tracepoint, .disabled = true};
}

// A process keeps its breakpoints while it has an event that was opened or inherited for one of its
// threads. But threads swap their inherited events as a CPU switches between them, and one that
// exits then takes another's with it. From Linux 6.12, PERF_SAMPLE_READ forbids such swaps. Before
// that, each process gets an anchor: an event that is not inherited, and so never swapped.
static void add_anchor(struct attachments *attachments, uint64_t tracepoint, uint32_t pid)
{
    struct perf_event_attr attributes = describe_event(tracepoint);
    int fd = attachments->needs_anchors ? perf_event_open(&attributes, (pid_t)pid, -1) : -1;
    if (fd >= 0)
        vector_push(&attachments->anchors, {tracepoint, pid, fd});
}

static struct error *keep_event(struct attachments *attachments, uint64_t tracepoint, int fd,
                                pid_t pid)
{
    if (fd >= 0)
        vector_push(&attachments->events, {tracepoint, (uint32_t)pid, fd});
    return fd >= 0 || errno == ESRCH ? NULL : target_explain_open_failure(errno, pid);
}

static struct error *follow_thread(struct attachments *attachments, uint64_t tracepoint,
                                   struct target_thread thread, bool awaits_exec)
{
    struct perf_event_attr attributes = describe_event(tracepoint);
    attributes.inherit = true;
    attributes.enable_on_exec = awaits_exec;
    attributes.sample_type = attachments->needs_anchors ? 0 : PERF_SAMPLE_READ | PERF_SAMPLE_TID;
    TRY(keep_event(attachments, tracepoint, perf_event_open(&attributes, thread.tid, -1),
                   thread.pid));
    // An anchor would put breakpoints into what runs before the exec.
    if (thread.tid == thread.pid && !awaits_exec)
        add_anchor(attachments, tracepoint, (uint32_t)thread.pid);
    return NULL;
}

static struct error *follow_target(struct attachments *attachments, uint64_t tracepoint)
{
    const struct recording_scope *scope = attachments->scope;
    if (scope->plan->whole_system) {
        struct perf_event_attr attributes = describe_event(tracepoint);
        return keep_event(attachments, tracepoint, perf_event_open(&attributes, -1, sched_getcpu()),
                          0);
    }
    pid_t command = scope->target->command.pid;
    if (command && !attachments->sender->start_ns)
        return follow_thread(attachments, tracepoint, (struct target_thread){command, command},
                             true);
    vector_for_each (thread, &attachments->tasks->threads)
        if (thread->alive)
            TRY(follow_thread(attachments, tracepoint,
                              (struct target_thread){(pid_t)thread->pid, (pid_t)thread->tid},
                              false));
    return NULL;
}

static bool outlives(struct followed_thread *anchor, uint32_t ended_pid)
{
    if (anchor->pid == ended_pid)
        close(anchor->fd);
    return anchor->pid != ended_pid;
}

static bool has_anchor(const struct attachments *attachments, uint32_t pid)
{
    vector_for_each (anchor, &attachments->anchors)
        if (anchor->pid == pid)
            return true;
    return false;
}

static void notify(void *context, const struct task_change *change)
{
    struct attachments *attachments = context;
    struct message origin = change->origin;
    if (change->kind == TASK_EXITED && change->of_process)
        vector_retain(anchor, &attachments->anchors, outlives(anchor, origin.pid));
    bool lacks_anchor =
        (change->kind == TASK_EXECUTED || (change->kind == TASK_STARTED && change->of_process)) &&
        !has_anchor(attachments, origin.pid);
    vector_for_each (tracepoint, &attachments->tracepoints) {
        // The thread joined a control group, or started while we went through the threads.
        bool has_inherited = !change->existing && attachments->sender->start_ns + origin.time_ns >
                                                      tracepoint->attached_ns;
        if (change->kind == TASK_STARTED && !has_inherited)
            error_destroy(
                follow_thread(attachments, tracepoint->id,
                              (struct target_thread){(pid_t)origin.pid, (pid_t)origin.tid}, false));
        else if (lacks_anchor)
            add_anchor(attachments, tracepoint->id, origin.pid);
    }
}

struct error *attachments_start(struct attachments *attachments, struct timing_state *state)
{
    TRY(probe_group_init(&attachments->group));
    TRY(keeper_init(&attachments->keeper, &attachments->group, state));
    struct command *command = &attachments->scope->target->command;
    if (command->pid)
        vector_push(&command->inherited, (unsigned)attachments->keeper.pid);
    attachments->needs_anchors = machine_kernel_version() < KERNEL_VERSION(6, 12, 0);
    if (!attachments->scope->plan->whole_system)
        vector_push(&attachments->tasks->observers, {notify, attachments});
    return NULL;
}

void attachments_detach(struct attachments *attachments)
{
    vector_for_each (event, &attachments->events)
        close(event->fd);
    vector_for_each (anchor, &attachments->anchors)
        close(anchor->fd);
    vector_deinit(&attachments->events);
    vector_deinit(&attachments->anchors);
    vector_deinit(&attachments->tracepoints);
    leases_deinit(&attachments->leases);
}

static bool is_of_other(const struct followed_thread *event, uint64_t removed_tracepoint)
{
    if (event->tracepoint == removed_tracepoint)
        close(event->fd);
    return event->tracepoint != removed_tracepoint;
}

static void remove_batch(struct attachments *attachments, uint64_t batch)
{
    // Detaches the entry probes first.
    for (size_t i = attachments->tracepoints.count; i-- > 0;) {
        struct attached_tracepoint tracepoint = attachments->tracepoints.items[i];
        if (tracepoint.batch != batch)
            continue;
        vector_retain(event, &attachments->events, is_of_other(event, tracepoint.id));
        vector_retain(anchor, &attachments->anchors, is_of_other(anchor, tracepoint.id));
    }
    vector_retain(tracepoint, &attachments->tracepoints, tracepoint->batch != batch);
}

void attachments_yield_to_writers(struct attachments *attachments, struct sender *sender)
{
    for (struct lease *lease; (lease = leases_find_wanted(&attachments->leases));) {
        remove_batch(attachments, lease->batch);
        lease_give_up(lease);
        AUTO_FREE char *path = realpath(descriptor_path(lease->fd).text, NULL);
        sender_mark_incomplete(sender);
        send_note(
            sender,
            "%s was opened for writing, so its probes and those that were set with them were "
            "removed, and later calls are missing; replace a binary with mv or install, not cp",
            path ? path_base_name(path) : "a binary");
    }
}

void attachments_deinit(struct attachments *attachments)
{
    attachments_detach(attachments);
    // A container's other processes are killed when its first one ends.
    keeper_deinit(&attachments->keeper, getpid() == 1);
    probe_group_deinit(&attachments->group);
}

// A program runs for every event of its tracepoint. It is attached to an event of the keeper's,
// which nothing inherits.
struct error *attachments_run_at(struct attachments *attachments, uint64_t tracepoint,
                                 const char *program, uint64_t cookie)
{
    struct perf_event_attr attributes = describe_event(tracepoint);
    AUTO_CLOSE int holder_fd = perf_event_open(&attributes, attachments->keeper.pid, -1);
    if (holder_fd < 0)
        return error_advice(error_system(errno, "the kernel refused a probe"),
                            "dmesg may give its reason; name fewer functions to find which");
    AUTO_CLOSE int link_fd =
        BPF(BPF_LINK_CREATE, link_create.perf_event,
            .link_create = {.prog_fd = (uint32_t)timing_program(attachments->programs, program),
                            .target_fd = (uint32_t)holder_fd,
                            .attach_type = BPF_PERF_EVENT,
                            .perf_event.bpf_cookie = cookie});
    TRY(bpf_check_result(link_fd));
    return keeper_hold(&attachments->keeper, link_fd);
}

// `programs` ends with NULL.
static struct error *attach(struct attachments *attachments, const struct uprobes *probes,
                            bool at_return, const char *const *programs, uint64_t cookie)
{
    if (!probes->count)
        return NULL;
    TRY(timing_programs_load(attachments->programs, programs));
    uint64_t tracepoint;
    TRY(probe_group_define_uprobes(&attachments->group, probes, at_return, &tracepoint));
    for (; *programs; programs++)
        TRY(attachments_run_at(attachments, tracepoint, *programs, cookie));
    TRY(follow_target(attachments, tracepoint));
    vector_push(&attachments->tracepoints, {tracepoint, cookie, clock_now_ns()});
    return NULL;
}

struct error *attachments_add_probes(struct attachments *attachments, const struct uprobes *probes,
                                     const char *program)
{
    return attach(attachments, probes, false, (const char *[]){program, NULL}, 0);
}

static int by_place(const void *a, const void *b)
{
    const struct uprobe *first = &((const struct wanted_point *)a)->place,
                        *second = &((const struct wanted_point *)b)->place;
    return three_way(first->file_fd, second->file_fd) ?: three_way(first->offset, second->offset);
}

// One instruction can end one function's calls and begin another's.
static void join_points(struct wanted_points *points)
{
    vector_sort(points, by_place);
    size_t kept = 0;
    vector_for_each (point, points) {
        if (!kept || by_place(&points->items[kept - 1], point)) {
            points->items[kept++] = *point;
            continue;
        }
        struct wanted_point *joined = &points->items[kept - 1];
        uint16_t roles = joined->point.roles | point->point.roles;
        uint32_t static_values = joined->point.static_values ?: point->point.static_values;
        if (point->point.roles & POINT_ENTERS)
            joined->point = point->point;
        joined->point.roles = roles;
        joined->point.static_values = static_values;
        joined->place.semaphore_offset |= point->place.semaphore_offset;
    }
    points->count = kept;
}

// Whether a file's points, which start at `first`, can join a batch that has `offsets`.
static bool fits_batch(const struct wanted_points *points, size_t first,
                       const struct id_map *offsets)
{
    for (size_t i = first;
         i < points->count && points->items[i].place.file_fd == points->items[first].place.file_fd;
         i++)
        if (id_map_get(offsets, 0, points->items[i].place.offset))
            return false;
    return true;
}

// Attaches one batch of points from `*next` on, and moves past them.
static struct error *add_batch(struct attachments *attachments, const struct wanted_points *points,
                               size_t *next)
{
    uint64_t batch = ++attachments->batch_count;
    CLEANUP(id_map_deinit) struct id_map offsets = {0};
    AUTO_VECTOR struct uprobes all = {0}, returns = {0};
    bool reads_memory = false;
    for (; *next < points->count; ++*next) {
        const struct wanted_point *point = &points->items[*next];
        if (all.count && point->place.file_fd != vector_last(&all)->file_fd &&
            !fits_batch(points, *next, &offsets))
            break;
        id_map_number(&offsets, 0, point->place.offset);
        if (bpf_map_store(timing_map(attachments->programs, "points"),
                          &(struct point_key){batch, point->place.offset}, &point->point) < 0)
            return error_failure("the functions need more than %s probes; name fewer",
                                 format_count(MAX_PROBE_POINTS).text);
        if (!all.count || point->place.file_fd != vector_last(&all)->file_fd)
            leases_add(&attachments->leases, point->place.file_fd, batch);
        vector_push(&all, point->place);
        reads_memory |= point->point.roles & POINT_READS_MEMORY;
        if (point->point.roles & POINT_HOOKS_RETURN)
            vector_push(&returns, point->place);
    }
    // In this order, no call is seen to begin whose end could not be seen.
    const char *at_returns[] = {attachments->programs->at_return, NULL};
    const char *at_points[] = {"fault_values_in", attachments->programs->at_point, NULL};
    TRY(attach(attachments, &returns, true, at_returns, batch));
    return attach(attachments, &all, false, at_points + !reads_memory, batch);
}

struct error *attachments_add_points(struct attachments *attachments, struct wanted_points *points)
{
    join_points(points);
    for (size_t next = 0; next < points->count;)
        TRY(add_batch(attachments, points, &next));
    return NULL;
}
