// File I/O: each open, read, write, sync and close, as one event when its system call returns.
#include <fcntl.h>
#include <linux/close_range.h>
#include <sys/ioctl.h>

#include "capture/collectors/kernel/calls_in_progress.h"
#include "capture/collectors/kernel/descriptors.h"
#include "capture/collectors/kernel/path_probe.h"
#include "capture/collectors/kernel/path_record.h"
#include "capture/task_slots.h"
#include "system/system_calls.h"

// What a call does to the table of descriptors.
enum effect {
    NO_EFFECT,
    OPENS,
    CLOSES,
    CLOSES_RANGE,
    COPIES,
    COPIES_WITH_FLAGS,
    CONTROLS,
    CONTROLS_DEVICE,
};

static const struct file_call {
    const char *name;
    const struct event_type *type;
    enum effect effect;
} file_calls[] = {
    {"read", &file_read_event},
    {"write", &file_write_event},
    {"pread64", &file_read_event},
    {"pwrite64", &file_write_event},
    {"readv", &file_read_event},
    {"writev", &file_write_event},
    {"preadv", &file_read_event},
    {"pwritev", &file_write_event},
    {"preadv2", &file_read_event},
    {"pwritev2", &file_write_event},
    {"fsync", &file_sync_event},
    {"fdatasync", &file_sync_event},
    {"open", &file_open_event, OPENS},
    {"openat", &file_open_event, OPENS},
    {"openat2", &file_open_event, OPENS},
    {"creat", &file_open_event, OPENS},
    {"close", &file_close_event, CLOSES},
    {"close_range", NULL, CLOSES_RANGE},
    {"dup", NULL, COPIES},
    {"dup2", NULL, COPIES},
    {"dup3", NULL, COPIES_WITH_FLAGS},
    {"fcntl", NULL, CONTROLS},
    {"ioctl", NULL, CONTROLS_DEVICE},
};

struct files {
    struct tracer tracer;
    struct calls_in_progress calls;
    struct descriptors descriptors;
    struct tracer_probe probe;
    struct id_map by_number;
    struct task_slots by_tid;
    VECTOR(struct descriptor) subjects; // What each thread's call is about.
    struct buffer text;
};

static struct descriptor *subject_of(struct files *collector, uint32_t tid)
{
    return vector_slot(&collector->subjects, task_slot(&collector->by_tid, tid));
}

static const struct file_call *kind_of(const struct files *collector,
                                       const struct system_call *call)
{
    uint32_t number =
        call->foreign ? 0 : id_map_get(&collector->by_number, 0, (uint64_t)call->number);
    return number ? &file_calls[number - 1] : NULL;
}

static void keep_paths(void *state)
{
    struct files *collector = state;
    descriptors_keep_paths(&collector->descriptors);
    vector_for_each (subject, &collector->subjects)
        string_pool_keep(&collector->descriptors.paths, &subject->path);
}

static void take_path(void *state, const struct kernel_record *record)
{
    struct files *collector = state;
    if (!tracer_is_target(&collector->tracer, record->origin.tid))
        return;
    string_pool_sweep(&collector->descriptors.paths, keep_paths, collector);
    struct descriptor *subject = subject_of(collector, record->origin.tid);
    path_record_read(record, &collector->text);
    subject->closes_on_exec = probe_record_as(struct path_record, record).closes_on_exec;
    subject->path =
        string_pool_intern(&collector->descriptors.paths, buffer_text(&collector->text));
}

// A descriptor is looked up, and freed, at the entry: another thread may reuse it before the
// return.
static void enter(void *state, const struct kernel_record *record)
{
    struct files *collector = state;
    const struct system_call *call = calls_enter(&collector->calls, record);
    const struct file_call *kind = kind_of(collector, call);
    *subject_of(collector, record->origin.tid) = (struct descriptor){0};
    if (!kind || !kind->type || kind->type == &file_open_event)
        return;
    uint32_t pid = record->origin.pid, fd = (uint32_t)call->arguments[0];
    *subject_of(collector, record->origin.tid) =
        descriptors_get(&collector->descriptors, pid, (int)fd);
    if (kind->effect == CLOSES)
        descriptors_close(&collector->descriptors, pid, fd, fd, false);
}

// Applies a successful call to the table of descriptors.
static void apply(struct descriptors *descriptors, uint32_t pid, enum effect effect,
                  const struct system_call *call, struct descriptor subject)
{
    const uint64_t *arguments = call->arguments;
    int fd = (int)arguments[0], command = (int)arguments[1], result = (int)call->result;
    struct descriptor old = descriptors_get(descriptors, pid, fd);
    if (effect == OPENS) {
        descriptors_set(descriptors, pid, result, subject);
    } else if (effect == CLOSES_RANGE) {
        descriptors_close(descriptors, pid, (unsigned)fd, (unsigned)command,
                          arguments[2] & CLOSE_RANGE_CLOEXEC);
    } else if ((effect == COPIES && result != fd) || effect == COPIES_WITH_FLAGS) {
        bool on_exec = effect == COPIES_WITH_FLAGS && arguments[2] & O_CLOEXEC;
        descriptors_set(descriptors, pid, result, (struct descriptor){old.path, on_exec});
    } else if (effect == CONTROLS && (command == F_DUPFD || command == F_DUPFD_CLOEXEC)) {
        descriptors_set(descriptors, pid, result,
                        (struct descriptor){old.path, command != F_DUPFD});
    } else if (effect == CONTROLS && command == F_SETFD) {
        descriptors_set(descriptors, pid, fd,
                        (struct descriptor){old.path, arguments[2] & FD_CLOEXEC});
    } else if (effect == CONTROLS_DEVICE && (command == FIOCLEX || command == FIONCLEX)) {
        descriptors_set(descriptors, pid, fd, (struct descriptor){old.path, command == FIOCLEX});
    }
}

static void leave(void *state, const struct kernel_record *record)
{
    struct files *collector = state;
    struct system_call call;
    bool paired = calls_leave(&collector->calls, record, &call);
    struct descriptor subject = *subject_of(collector, record->origin.tid);
    const struct file_call *kind = kind_of(collector, &call);
    if (call.foreign)
        send_note(collector->tracer.stream.sender,
                  "the file I/O of 32-bit processes was not recorded; use --trace syscall");
    if (!kind || !paired)
        return;
    uint32_t pid = record->origin.pid;
    int fd = (int)call.arguments[0];
    if (call.result >= 0 && kind->effect)
        apply(&collector->descriptors, pid, kind->effect, &call, subject);
    if (!kind->type)
        return;
    struct event_value values[] = {
        event_text(subject.path ?: ""),
        event_number((uint64_t)(kind->type == &file_open_event ? maximum(call.result, -1) : fd)),
        event_number((uint64_t)call.result), event_number(record->origin.time_ns - call.start_ns)};
    tracer_emit_record(&collector->tracer, record, kind->type, values);
}

static void notify(void *state, const struct task_change *change)
{
    struct files *collector = state;
    struct descriptors *descriptors = &collector->descriptors;
    uint32_t pid = change->origin.pid, tid = change->origin.tid;
    if (change->kind == TASK_EXITED) {
        calls_end_thread(&collector->calls, tid);
        *subject_of(collector, tid) = (struct descriptor){0};
        task_slot_release(&collector->by_tid, tid);
    }
    if (change->kind == TASK_EXECUTED)
        descriptors_exec(descriptors, pid);
    else if (change->of_process && change->kind == TASK_EXITED)
        descriptors_exit(descriptors, pid);
    else if (change->of_process && change->existing)
        descriptors_survey(descriptors, pid);
    else if (change->of_process)
        descriptors_fork(descriptors, change->parent_pid, pid);
}

static void take_loss(void *state, const struct ring *ring, struct message origin)
{
    struct files *collector = state;
    calls_forget(&collector->calls);
    descriptors_forget(&collector->descriptors);
}

static void close_files(void *state)
{
    struct files *collector = state;
    tracer_probe_close(&collector->probe);
    tracer_close(&collector->tracer);
    calls_deinit(&collector->calls);
    descriptors_deinit(&collector->descriptors);
    id_map_deinit(&collector->by_number);
    task_slots_deinit(&collector->by_tid);
    vector_deinit(&collector->subjects);
    vector_deinit(&collector->text);
}

struct error *files_open(struct collectors *collectors, struct stream_set *streams)
{
    struct files *collector =
        collectors_add(collectors, struct files, .start = tracer_start, .close = close_files);
    struct tracer *tracer = &collector->tracer;
    tracer->needs_every_cpu = true;
    TRY(tracer_open_group(tracer, streams, GROUP_FILE));
    if (!tracer->is_open)
        return NULL;
    tracer->handle_other = take_loss;
    vector_push(&streams->tasks->observers, {notify, collector});
    pid_t command = tracer->stream.scope->target->command.pid;
    if (command)
        descriptors_survey(&collector->descriptors, (uint32_t)command);

    AUTO_VECTOR struct buffer filter = {0};
    AUTO_VECTOR struct id_vector numbers = {0};
    for (uint32_t i = 0; i < ARRAY_COUNT(file_calls); i++) {
        int number = system_call_number(file_calls[i].name);
        if (number < 0)
            continue;
        *id_map_slot(&collector->by_number, 0, (uint64_t)number) = i + 1;
        vector_push(&numbers, (unsigned)number);
        buffer_printf(&filter, "%sid == %d", filter.count ? " || " : "", number);
    }
    const char *text = buffer_text(&filter);
    TRY(tracer_subscribe(tracer,
                         (struct subscription){CALL_EXIT(leave), .filter = text,
                                               .filtered_values = &numbers, .stacks = true}));
    TRY(tracer_subscribe(tracer, (struct subscription){CALL_ENTRY(enter), .filter = text}));
    return sender_fall_back(streams->sender, path_probe_open(&collector->probe, tracer, take_path),
                            FILES_WITHOUT_PATHS);
}
