// Processes, threads and their mappings: what explains every other record.
//
// These records have rings of their own, so that a flood of samples cannot cost a mapping, and so
// that each can wake us while its process is still there to open files through.
#include "capture/collectors/tasks.h"

#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>

#include "base/numbers.h"
#include "base/text.h"
#include "binary/jitdump.h"
#include "capture/collectors/collector.h"
#include "capture/python/loader.h"
#include "capture/stream.h"
#include "capture/task_records.h"
#include "os/clock.h"
#include "system/build_id_leak.h"

#define KTHREADD_PID 2 // kthreadd's pid, except in a container.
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
    struct task_reporter *reporter;
    bool has_build_ids; // If false, a record's build ID flag was set for another profiler.
};

struct mapping_context {
    struct task_reporter *reporter;
    struct message origin;
    bool existing;
};

static void send_code(void *context, struct message origin, struct address_range range,
                      struct placed_file placed)
{
    struct task_reporter *reporter = context;
    origin.kind = MESSAGE_MAPPED;
    struct mapped_message *message = send_message(reporter->sender, origin, sizeof(*message));
    *message = (struct mapped_message){message->header, range.start, range.end - range.start,
                                       placed.bias, placed.file};
    if (placed.file) {
        placed.file->holds++;
    } else if (!id_map_get(&reporter->map_lookups, 0, origin.pid)) {
        *id_map_slot(&reporter->map_lookups, 0, origin.pid) = true;
        message->map = map_location_find((pid_t)origin.pid);
    }
}

static void send_jitdump(struct sender *sender, struct message origin,
                         const struct executable_mapping *mapping)
{
    int fd = -1;
    struct error *err = open_mapped_jitdump((pid_t)origin.tid, mapping, &fd);
    const char *problem = err ? err->message : "";
    size_t size = strlen(problem) + 1;
    origin.kind = MESSAGE_JITDUMP;
    struct jitdump_message *message = send_message(sender, origin, sizeof(*message) + size);
    message->start_ns = &sender->start_ns;
    message->fd = fd;
    memcpy(message->problem, problem, size);
    error_destroy(err);
}

static void send_mapping(void *context, const struct executable_mapping *mapping)
{
    const struct mapping_context *found = context;
    struct task_reporter *reporter = found->reporter;
    struct message origin = found->origin;
    // The walker knows these pages by uprobe_frames.h. They are not generated code.
    if (text_starts_with(mapping->path, "[uprobes"))
        return;
    origin.kind = MESSAGE_MAPPED;
    struct placed_file placed = mapped_files_open(reporter->files, (pid_t)origin.tid, mapping);
    if (placed.file)
        python_inspect_file(reporter->streams, placed.file);
    if (found->existing && placed.file && placed.file->python_flag == MODULE_PYTHON_READ)
        *id_map_slot(&reporter->streams->found_pythons, 0, origin.pid) =
            placed.file->python.minor_version;
    if (mapped_files_ran_out(reporter->files))
        send_note(reporter->sender,
                  "too many binaries were mapped to hold them all open, so stacks end in "
                  "the later ones; raise the hard limit of ulimit -n");
    send_code(reporter, origin, mapping_range(mapping), placed);
    moved_text_examine(reporter->moved_text, origin, mapping, placed.file, found->existing);
    if (jitdump_is_named(mapping->path))
        send_jitdump(reporter->sender, origin, mapping);
    task_table_apply(reporter->tasks,
                     (struct task_change){TASK_MAPPED, origin, found->existing, .mapping = mapping,
                                          .file = placed.file});
}

static void forget_program(struct task_reporter *reporter, uint32_t tid)
{
    stack_tops_forget(reporter->stack_tops, tid);
    id_map_remove(&reporter->map_lookups, 0, tid);
    moved_text_forget(reporter->moved_text, tid);
}

static void send_start(struct task_reporter *reporter, struct message origin,
                       struct task_record task, bool inherits)
{
    forget_program(reporter, task.tid);
    origin = (struct message){0, MESSAGE_TASK_STARTED, origin.time_ns, task.pid, task.tid};
    struct task_started_message *message = send_message(reporter->sender, origin, sizeof(*message));
    *message =
        (struct task_started_message){message->header, task.parent_pid, task.parent_tid, inherits};
}

enum name_kind {
    NAME_OF_THREAD,
    NAME_OF_PROCESS,
    NAME_OF_NEW_PROGRAM
};

// A service manager moves a process into its control group between fork and exec.
static void send_name(struct task_reporter *reporter, struct message origin, const char *name,
                      enum name_kind kind)
{
    AUTO_VECTOR struct buffer storage = {0};
    const char *cgroup =
        kind == NAME_OF_THREAD ? "" : process_read_cgroup((pid_t)origin.pid, &storage);
    size_t cgroup_size = strlen(cgroup) + 1;
    origin.kind = MESSAGE_TASK_RENAMED;
    struct task_renamed_message *message =
        send_message(reporter->sender, origin, sizeof(*message) + cgroup_size);
    message->exec = kind == NAME_OF_NEW_PROGRAM;
    if (message->exec)
        forget_program(reporter, origin.tid);
    snprintf(message->name, sizeof(message->name), "%.*s", TASK_NAME_SIZE - 1, name);
    memcpy(message->cgroup, cgroup, cgroup_size);
}

static void send_kernel_code(struct task_reporter *reporter, struct message origin,
                             const struct kernel_code_record *record)
{
    origin.kind = MESSAGE_KERNEL_CODE;
    size_t size = strnlen(record->name, sizeof(record->name) - 1) + 1;
    struct kernel_code_message *message =
        send_message(reporter->sender, origin, sizeof(*message) + size);
    message->address = record->address;
    message->size = record->size;
    message->freed = record->flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER;
    snprintf(message->name, size, "%.*s", (int)size - 1, record->name);
}

static void decode_mapping(struct task_reporter *reporter, struct message origin, bool has_build_id,
                           const struct mapping_record *record)
{
    struct executable_mapping mapping = {record->start, record->size, record->offset, record->path};
    mapping.is_writable = record->protection & PROT_WRITE;
    mapping.is_shared = record->flags & MAP_SHARED;
    if (has_build_id) {
        mapping.build_id = (struct bytes){
            record->build_id, minimum((size_t)record->build_id_size, sizeof(record->build_id))};
    } else {
        mapping.device = makedev(record->major, record->minor);
        mapping.inode = record->inode;
        uint64_t age_ns = sender_now_ns(reporter->sender) - origin.time_ns;
        mapping.mapped_unix_ns = clock_read_ns(CLOCK_REALTIME) - age_ns;
    }
    send_mapping(&(struct mapping_context){reporter, origin}, &mapping);
}

// Newer kernels name a thread of their own as they make it, and write no record of that.
static void decode_start(struct task_reporter *reporter, struct message origin,
                         struct task_record task)
{
    send_start(reporter, origin, task, true);
    origin.pid = task.pid;
    origin.tid = task.tid;
    struct task_status status;
    const char *name = NULL;
    if (task.parent_pid == KTHREADD_PID && !reporter->tasks->in_namespace) {
        name = task_read_status((pid_t)task.tid, &status) ? status.name : "[kernel thread]";
        send_name(reporter, origin, name, NAME_OF_THREAD);
    }
    task_table_apply(reporter->tasks,
                     (struct task_change){TASK_STARTED, origin, false, task.parent_pid,
                                          task.parent_tid, .name = name});
}

void tasks_end_thread(struct task_reporter *reporter, struct message origin)
{
    id_map_remove(&reporter->map_lookups, 0, origin.tid);
    moved_text_forget(reporter->moved_text, origin.tid);
    origin.kind = MESSAGE_TASK_EXITED;
    send_message(reporter->sender, origin, sizeof(origin));
    task_table_apply(reporter->tasks, (struct task_change){TASK_EXITED, origin});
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

    struct tasks_collector *collector = (struct tasks_collector *)stream;
    struct task_reporter *reporter = collector->reporter;
    bool exec = header.misc & PERF_RECORD_MISC_COMM_EXEC;

    // The kernel announces a loss only with its next record, which may be long in coming.
    reporter->tasks->may_lack_records |=
        header.type == PERF_RECORD_LOST || ring->head - ring->tail + sizeof(body) > ring->size;

    // The thread that a record is about need not be the one that caused it.
    switch (header.type) {
    case PERF_RECORD_FORK:
        decode_start(reporter, origin, body.task);
        break;
    case PERF_RECORD_EXIT:
        command_note_thread_exit(&stream->scope->target->command, (pid_t)body.task.pid,
                                 stream->sender->start_ns + origin.time_ns);
        tasks_end_thread(reporter, origin);
        break;
    case PERF_RECORD_COMM:
        origin.pid = body.name.pid;
        origin.tid = body.name.tid;
        send_name(reporter, origin, body.name.name, exec ? NAME_OF_NEW_PROGRAM : NAME_OF_THREAD);
        task_table_apply(reporter->tasks, (struct task_change){exec ? TASK_EXECUTED : TASK_RENAMED,
                                                               origin, .name = body.name.name});
        break;
    case PERF_RECORD_MMAP2:
        decode_mapping(reporter, origin,
                       collector->has_build_ids && header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID,
                       &body.mapping);
        break;
    case PERF_RECORD_KSYMBOL:
        send_kernel_code(reporter, origin, &body.kernel_code);
        break;
    default:
        break;
    }
}

void tasks_describe_process(struct task_reporter *reporter, pid_t pid, uint64_t time_ns)
{
    AUTO_VECTOR struct id_vector tids = {0};
    process_list_threads(pid, &tids);
    bool mapped = false;
    vector_for_each (tid, &tids) {
        struct task_status status;
        if (!task_read_status((pid_t)*tid, &status))
            continue;
        struct message origin = {.time_ns = time_ns, .pid = (uint32_t)pid, .tid = *tid};
        send_start(reporter, origin,
                   (struct task_record){origin.pid, (uint32_t)status.parent_pid, *tid}, false);
        send_name(reporter, origin, status.name,
                  *tid == origin.pid ? NAME_OF_PROCESS : NAME_OF_THREAD);
        origin.cpu = EVENT_NO_CPU;
        if (!status.exited)
            task_table_apply(reporter->tasks, (struct task_change){TASK_STARTED, origin, true,
                                                                   (uint32_t)status.parent_pid,
                                                                   .name = status.name});
        // A main thread that has exited shows no mappings; the others still do.
        if (!mapped && !status.exited)
            mapped = !process_for_each_mapping((pid_t)*tid, send_mapping,
                                               &(struct mapping_context){reporter, origin, true});
    }
}

void tasks_describe_machine(struct task_reporter *reporter)
{
    AUTO_VECTOR struct id_vector all = {0};
    process_list_all(&all);
    vector_for_each (pid, &all)
        tasks_describe_process(reporter, (pid_t)*pid, 0);
}

static void survey_tasks(void *state)
{
    struct tasks_collector *collector = state;
    const struct recording_scope *scope = collector->stream.scope;
    python_expect_command(collector->reporter->streams);
    // In this order, every change is in the snapshot, in the rings, or in both.
    events_enable(&collector->stream.events);
    collector->stream.tasks->may_miss_exits |=
        target_refresh_threads(scope->target) && scope->perf_allowed;
    if (scope->plan->whole_system)
        tasks_describe_machine(collector->reporter);
    else
        vector_for_each (pid, &scope->target->running_pids)
            tasks_describe_process(collector->reporter, (pid_t)*pid, 0);
}

static void look_ahead(void *state)
{
    moved_text_look_ahead(((struct tasks_collector *)state)->reporter->moved_text);
}

static void poll_tasks(void *state, uint64_t clock_ns, bool flushing)
{
    moved_text_poll(((struct tasks_collector *)state)->reporter->moved_text, clock_ns);
}

static uint64_t next_poll_ns(const void *state)
{
    return moved_text_deadline_ns(((const struct tasks_collector *)state)->reporter->moved_text);
}

static void close_tasks(void *state)
{
    moved_text_destroy(take_pointer(((struct tasks_collector *)state)->reporter->moved_text));
}

struct error *tasks_open(struct collectors *collectors, struct stream_set *streams,
                         struct task_reporter *reporter)
{
    struct tasks_collector *collector = collectors_add(
        collectors, struct tasks_collector, .survey = survey_tasks, .look_ahead = look_ahead,
        .poll = poll_tasks, .deadline_ns = next_poll_ns, .close = close_tasks);
    collector->reporter = reporter;
    reporter->moved_text = moved_text_create(reporter->files, send_code, reporter);
    struct stream *stream = &collector->stream;
    *stream = stream_make(streams, decode, INCIDENT_TASKS_LOST, INCIDENT_TASKS_LOST);
    stream->urgent = true;
    const struct recording_scope *scope = stream->scope;
    if (!scope->perf_allowed)
        return NULL;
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
    collector->has_build_ids = attributes.build_id;
    size_t size = minimum(scope->ring_size / SHARE_OF_RING_SIZE, MAX_RING_SIZE);
    // On every CPU, even under -C: a process can map a file on one and run it on another.
    TRY(stream_open(stream, &scope->cpus, maximum(size, (size_t)getpagesize())));
    return stream_add_event(stream, attributes, events_open_on_target);
}
