// Processes, threads and their mappings: what explains every other record.
//
// These have rings of their own, so that a flood of samples cannot cost a mapping, and so that
// each can wake us while its process is still there to open files through.
#include "capture/collectors/tasks.h"

#include <limits.h>
#include <stdio.h>
#include <sys/sysmacros.h>

#include "base/numbers.h"
#include "base/text.h"
#include "capture/collectors/collector.h"
#include "capture/mapped_files.h"
#include "capture/stream.h"
#include "capture/task_records.h"
#include "capture/task_table.h"
#include "os/clock.h"
#include "system/build_id_leak.h"

#define KTHREADD_PID 2 // But not in a container.
#define SHARE_OF_RING_SIZE 8
#define MAX_RING_SIZE (512 * KIB)

struct mapping_record {
    uint32_t pid, tid;
    uint64_t start, size, offset;
    union {
        struct {
            uint32_t major, minor;
            uint64_t inode, inode_generation;
        };
        struct {
            uint8_t build_id_size, reserved[3], build_id[20];
        };
    };
    uint32_t protection, flags;
    char path[PATH_MAX];
};

struct kernel_code_record {
    uint64_t address;
    uint32_t size;
    uint16_t type, flags;
    char name[512];
};

struct tasks_collector {
    struct stream stream;
    struct task_table tasks;
    uint64_t cpus_returned;
    bool has_build_ids; // Otherwise the flag that a record has one is another profiler's.
};

struct mapping_context {
    struct capture *capture;
    struct message origin;
    bool existing;
};

static void send_mapping(void *context, const struct executable_mapping *mapping)
{
    struct capture *capture = ((struct mapping_context *)context)->capture;
    struct message origin = ((struct mapping_context *)context)->origin;
    origin.kind = MESSAGE_MAPPED;
    uint64_t bias;
    struct mapped_file *file = mapped_files_open(capture->files, (pid_t)origin.tid, mapping, &bias);
    if (mapped_files_ran_out(capture->files))
        capture_note(capture,
                     "too many binaries were mapped to hold them all open, so stacks end in "
                     "the later ones; raise the hard limit of ulimit -n");
    struct mapped_message *message = queue_add(capture->queue, origin, sizeof(*message));
    *message = (struct mapped_message){message->header, mapping->start, mapping->size, bias, file};
    if (!file)
        message->map = map_locator_find(&capture->map_locator, (pid_t)origin.pid);
    task_table_apply(capture->tasks,
                     (struct task_change){TASK_MAPPED, origin,
                                          ((struct mapping_context *)context)->existing,
                                          .mapping = mapping});
}

static void forget_program(struct capture *capture, uint32_t tid)
{
    stack_tops_forget(&capture->stack_tops, tid);
    map_locator_forget(&capture->map_locator, (pid_t)tid);
}

static void send_start(struct capture *capture, struct message origin, struct task_record task,
                       bool inherits)
{
    forget_program(capture, task.tid);
    origin = (struct message){0, MESSAGE_TASK_STARTED, origin.time_ns, task.pid, task.tid};
    struct task_started_message *message = queue_add(capture->queue, origin, sizeof(*message));
    *message =
        (struct task_started_message){message->header, task.parent_pid, task.parent_tid, inherits};
}

enum name_kind {
    NAME_OF_THREAD,
    NAME_OF_PROCESS,
    NAME_OF_NEW_PROGRAM
};

// A service manager moves a process into its control group between fork and exec.
static void send_name(struct capture *capture, struct message origin, const char *name,
                      enum name_kind kind)
{
    AUTO_VECTOR struct buffer storage = {0};
    const char *cgroup =
        kind == NAME_OF_THREAD ? "" : process_read_cgroup((pid_t)origin.pid, &storage);
    size_t cgroup_size = strlen(cgroup) + 1;
    origin.kind = MESSAGE_TASK_RENAMED;
    struct task_renamed_message *message =
        queue_add(capture->queue, origin, sizeof(*message) + cgroup_size);
    message->exec = kind == NAME_OF_NEW_PROGRAM;
    if (message->exec)
        forget_program(capture, origin.tid);
    snprintf(message->name, sizeof(message->name), "%.*s", TASK_NAME_SIZE - 1, name);
    memcpy(message->cgroup, cgroup, cgroup_size);
}

static void send_kernel_code(struct capture *capture, struct message origin,
                             const struct kernel_code_record *record)
{
    origin.kind = MESSAGE_KERNEL_CODE;
    size_t size = strnlen(record->name, sizeof(record->name) - 1) + 1;
    struct kernel_code_message *message =
        queue_add(capture->queue, origin, sizeof(*message) + size);
    message->address = record->address;
    message->size = record->size;
    message->freed = record->flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER;
    snprintf(message->name, size, "%.*s", (int)size - 1, record->name);
}

static void decode_mapping(struct capture *capture, struct message origin, bool has_build_id,
                           const struct mapping_record *record)
{
    struct executable_mapping mapping = {record->start, record->size, record->offset, record->path};
    if (has_build_id) {
        mapping.build_id = (struct bytes){
            record->build_id, minimum((size_t)record->build_id_size, sizeof(record->build_id))};
    } else {
        mapping.device = makedev(record->major, record->minor);
        mapping.inode = record->inode;
        uint64_t age_ns = capture_time(capture, clock_now_ns()) - origin.time_ns;
        mapping.mapped_unix_ns = clock_read_ns(CLOCK_REALTIME) - age_ns;
    }
    send_mapping(&(struct mapping_context){capture, origin}, &mapping);
}

// Newer kernels name a thread of their own as they make it, and write no record of that.
static void decode_start(struct capture *capture, struct message origin, struct task_record task)
{
    send_start(capture, origin, task, true);
    origin.pid = task.pid;
    origin.tid = task.tid;
    struct task_status status;
    const char *name = NULL;
    if (task.parent_pid == KTHREADD_PID && !capture->tasks->in_namespace) {
        name = task_read_status((pid_t)task.tid, &status) ? status.name : "[kernel thread]";
        send_name(capture, origin, name, NAME_OF_THREAD);
    }
    task_table_apply(capture->tasks,
                     (struct task_change){TASK_STARTED, origin, false, task.parent_pid,
                                          task.parent_tid, .name = name});
}

void tasks_end_thread(struct capture *capture, struct message origin)
{
    origin.kind = MESSAGE_TASK_EXITED;
    queue_add(capture->queue, origin, sizeof(origin));
    task_table_apply(capture->tasks, (struct task_change){TASK_EXITED, origin});
}

static void decode(struct stream *stream, const struct ring *ring, struct message origin)
{
    struct perf_event_header header = ring_header(ring);
    union {
        struct task_record task;
        struct name_record name;
        struct mapping_record mapping;
        struct kernel_code_record kernel_code;
    } body;
    ring_copy(ring, sizeof(header), &body, minimum(header.size - sizeof(header), sizeof(body)));

    struct task_table *tasks = stream->capture->tasks;
    bool exec = header.misc & PERF_RECORD_MISC_COMM_EXEC;

    // The kernel announces a loss only with its next record, which may be long in coming.
    tasks->may_lack_records |=
        header.type == PERF_RECORD_LOST || ring->head - ring->tail + sizeof(body) > ring->size;

    // The thread that a record is about need not be the one that caused it.
    switch (header.type) {
    case PERF_RECORD_FORK:
        decode_start(stream->capture, origin, body.task);
        break;
    case PERF_RECORD_EXIT:
        command_note_thread_exit(&stream->capture->target->command, (pid_t)body.task.pid,
                                 stream->capture->start_ns + origin.time_ns);
        tasks_end_thread(stream->capture, origin);
        break;
    case PERF_RECORD_COMM:
        origin.pid = body.name.pid;
        origin.tid = body.name.tid;
        send_name(stream->capture, origin, body.name.name,
                  exec ? NAME_OF_NEW_PROGRAM : NAME_OF_THREAD);
        task_table_apply(tasks, (struct task_change){exec ? TASK_EXECUTED : TASK_RENAMED, origin,
                                                     .name = body.name.name});
        break;
    case PERF_RECORD_MMAP2:
        decode_mapping(stream->capture, origin,
                       ((struct tasks_collector *)stream)->has_build_ids &&
                           header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID,
                       &body.mapping);
        vector_push(&stream->capture->loading_pids, origin.pid);
        if (text_starts_with(path_base_name(body.mapping.path), "libkerntide.so"))
            vector_push(&stream->capture->instrumented_pids, origin.pid);
        break;
    case PERF_RECORD_KSYMBOL:
        send_kernel_code(stream->capture, origin, &body.kernel_code);
        break;
    default:
        break;
    }
}

static struct error *open_tasks(void *state, struct capture *capture)
{
    capture->tasks = &((struct tasks_collector *)state)->tasks;
    task_table_init(capture->tasks);
    if (!capture->perf_allowed)
        return NULL;
    struct stream *stream = state;
    *stream = (struct stream){
        .capture = capture, .decode = decode, .loss_kind = INCIDENT_TASKS_LOST, .urgent = true};
    struct perf_event_attr attributes = {.type = PERF_TYPE_SOFTWARE,
                                         .config = PERF_COUNT_SW_DUMMY,
                                         .exclude_kernel = true,
                                         .task = true,
                                         .comm = true,
                                         .comm_exec = true,
                                         .mmap = true,
                                         .mmap2 = true,
                                         .build_id = !kernel_leaks_build_ids(),
                                         .ksymbol = true};
    ((struct tasks_collector *)state)->has_build_ids = attributes.build_id;
    size_t size = minimum(capture->ring_size / SHARE_OF_RING_SIZE, MAX_RING_SIZE);
    // On every CPU, even under -C: a process can map a file on one and run it on another.
    TRY(stream_open(stream, &capture->cpus, maximum(size, (size_t)getpagesize())));
    return stream_add_event(stream, attributes, events_open_on_target);
}

void tasks_describe_process(struct capture *capture, pid_t pid, uint64_t time_ns)
{
    AUTO_VECTOR struct id_vector tids = {0};
    process_list_threads(pid, &tids);
    bool mapped = false;
    vector_for_each (tid, &tids) {
        struct task_status status;
        if (!task_read_status((pid_t)*tid, &status))
            continue;
        struct message origin = {.time_ns = time_ns, .pid = (uint32_t)pid, .tid = *tid};
        send_start(capture, origin,
                   (struct task_record){origin.pid, (uint32_t)status.parent_pid, *tid}, false);
        send_name(capture, origin, status.name,
                  *tid == origin.pid ? NAME_OF_PROCESS : NAME_OF_THREAD);
        origin.cpu = EVENT_NO_CPU;
        if (!status.exited)
            task_table_apply(capture->tasks, (struct task_change){TASK_STARTED, origin, true,
                                                                  (uint32_t)status.parent_pid,
                                                                  .name = status.name});
        // A main thread that has exited shows no mappings; the others still do.
        if (!mapped && !status.exited)
            mapped = !process_for_each_mapping((pid_t)*tid, send_mapping,
                                               &(struct mapping_context){capture, origin, true});
    }
}

static void describe_processes(struct capture *capture)
{
    AUTO_VECTOR struct id_vector all = {0};
    if (capture->plan->whole_system)
        process_list_all(&all);
    vector_for_each (pid, all.count ? &all : &capture->target->running_pids)
        tasks_describe_process(capture, (pid_t)*pid, 0);
}

static void survey_tasks(void *state, struct capture *capture)
{
    // In this order, a change is in the snapshot or in the rings, if not in both.
    events_enable(&((struct tasks_collector *)state)->stream.events);
    capture->tasks->may_miss_exits |=
        target_refresh_threads(capture->target) && capture->perf_allowed;
    describe_processes(capture);
}

// What a CPU did between coming online and our noticing is in no ring.
static void watch_tasks(void *state, struct capture *capture)
{
    struct tasks_collector *collector = state;
    if (capture->plan->whole_system && collector->cpus_returned != capture->cpus_returned)
        describe_processes(capture);
    collector->cpus_returned = capture->cpus_returned;
}

static void close_tasks(void *state)
{
    stream_deinit(state);
    task_table_deinit(&((struct tasks_collector *)state)->tasks);
}

const struct collector_type tasks_collector = {
    .state_size = sizeof(struct tasks_collector),
    .open = open_tasks,
    .survey = survey_tasks,
    .watch = watch_tasks,
    .close = close_tasks,
};
