// Records what each thread waits on: the futex, semaphore, file or socket that it blocks on, and
// the process or the limit of a control group that keeps it from a CPU. wait_probe.bpf.c finds
// them.
#include <arpa/inet.h>

#include "base/text.h"
#include "capture/collectors/kernel/lock_ids.h"
#include "capture/collectors/kernel/path_probe.h"
#include "capture/collectors/kernel/variables.h"
#include "capture/collectors/kernel/wait_record.h"
#include "os/file.h"
#include "system/system_calls.h"
#include "system/thread_state.h"

#define NAMED_SEMAPHORE "sem." // How the C library's name for its file starts.
#define DESCRIPTOR_CALLS                                                                           \
    "read write readv writev pread64 pwrite64 preadv pwritev preadv2 pwritev2 fsync fdatasync "    \
    "sync_file_range syncfs ftruncate fallocate flock fcntl ioctl getdents64 sendfile splice "     \
    "copy_file_range connect accept accept4 recvfrom recvmsg recvmmsg sendto sendmsg sendmmsg"

struct wait_objects {
    struct tracer tracer;
    struct tracer_probe probe;
    struct lock_ids ids;
    struct variables variables;
    struct buffer name;
};

static const char *const kind_names[] = {
    [WAIT_FILE] = OBJECT_FILE,
    [WAIT_DEVICE] = OBJECT_DEVICE,
    [WAIT_FIFO] = OBJECT_FIFO,
    [WAIT_FUTEX] = OBJECT_FUTEX,
    [WAIT_HELD_FUTEX] = OBJECT_HELD_FUTEX,
    [WAIT_SEMAPHORE] = OBJECT_SEMAPHORE,
    [WAIT_SOCKET] = OBJECT_SOCKET,
    [WAIT_PROCESS] = OBJECT_PROCESS,
    [WAIT_CGROUP] = OBJECT_CGROUP,
    [WAIT_ZERO_FUTEX] = OBJECT_ZERO_FUTEX,
};

// The process that makes a named semaphore has it under a temporary name of six letters.
static char *name_semaphore(const char *file)
{
    if (!text_starts_with(file, NAMED_SEMAPHORE))
        return NULL;
    const char *name = file + strlen(NAMED_SEMAPHORE);
    return strlen(name) != strlen("XXXXXX") || file_exists("/dev/shm/%s", file)
               ? text_format("/%s", name)
               : NULL;
}

// Returns the futex's id.
static uint64_t describe_futex(struct wait_objects *collector, uint32_t pid,
                               const struct wait_record *wait)
{
    const struct known_thread *first = task_table_recall(collector->tracer.stream.tasks, pid);
    uint64_t process = hash_integer(first ? first->started_ns : 0) ^ pid;
    uint64_t own_id = lock_id_of(&collector->ids, process, wait->futex.address);
    const char *name = lock_ids_recall(&collector->ids, own_id);
    if (!name) {
        AUTO_FREE char *found =
            wait->futex.inode ? name_semaphore(wait->name)
                              : variables_name(&collector->variables, pid, wait->futex.address);
        name = lock_ids_keep(&collector->ids, own_id, found ?: "");
    }
    buffer_append_text(&collector->name, name);
    return wait->futex.inode ? lock_id_of(&collector->ids, wait->futex.inode, wait->futex.offset)
                             : own_id;
}

static void describe_socket(const struct wait_record *wait, struct buffer *name)
{
    char address[INET6_ADDRSTRLEN];
    if (!inet_ntop(wait->socket.family, wait->socket.address, address, sizeof(address)))
        buffer_append_text(name, wait->name);
    else if (!wait->socket.port)
        buffer_printf(name, "port %u", wait->socket.local_port);
    else
        buffer_printf(name, wait->socket.family == AF_INET6 ? "[%s]:%u" : "%s:%u", address,
                      ntohs(wait->socket.port));
}

// The object's name is taken from `collector`.
static void emit(struct wait_objects *collector, struct message origin,
                 const struct known_thread *thread, const struct wait_record *wait, uint64_t id)
{
    origin.time_ns = scheduler_time(origin.time_ns);
    origin.pid = thread->pid;
    origin.tid = thread->tid;
    bool is_futex = wait->kind >= WAIT_FUTEX && wait->kind <= WAIT_ZERO_FUTEX;
    struct event_value values[] = {
        event_text(kind_names[wait->kind]), event_text(buffer_text(&collector->name)),
        event_number(is_futex ? wait->futex.address : 0), event_number(id)};
    tracer_emit(&collector->tracer, origin, &wait_on_event, values);
    collector->name.count = 0;
}

static void take_wait(void *state, const struct kernel_record *record)
{
    struct wait_objects *collector = state;
    const struct task_table *tasks = collector->tracer.stream.tasks;
    struct wait_record wait = probe_record_as(struct wait_record, record);
    const struct known_thread *leaving = task_table_find(tasks, record->origin.tid);
    const struct known_thread *thread =
        wait.kind < WAIT_PROCESS
            ? leaving
            : task_table_find(tasks, task_table_own_tid(tasks, wait.kernel_tid));
    if (!thread || (wait.kind == WAIT_PROCESS && leaving))
        return;
    struct buffer *name = &collector->name;
    uint64_t id = 0;
    switch (wait.kind) {
    case WAIT_FUTEX:
    case WAIT_HELD_FUTEX:
    case WAIT_ZERO_FUTEX:
        id = describe_futex(collector, thread->pid, &wait);
        break;
    case WAIT_SEMAPHORE:
        buffer_printf(name, "semaphore %u of set %u", wait.semaphore.number, wait.semaphore.set);
        id = lock_id_of(&collector->ids, wait.semaphore.set, wait.semaphore.number);
        break;
    case WAIT_SOCKET:
        describe_socket(&wait, name);
        break;
    case WAIT_PROCESS:
        buffer_append_text(name, record->origin.tid ? wait.name : OUTSIDE_THE_CONTAINER);
        break;
    case WAIT_CGROUP:
        buffer_printf(name, "%s (%g ms of each %g ms)", wait.name,
                      milliseconds(wait.cgroup.quota_ns), milliseconds(wait.cgroup.period_ns));
        break;
    default:
        path_record_read(record, name);
    }
    emit(collector, record->origin, thread, &wait, id);
}

// The threads of a deadlock never switch. Only the probe can tell where shared memory is from.
static void describe_found_waits(struct wait_objects *collector)
{
    struct stream *stream = &collector->tracer.stream;
    long futex = system_call_number("futex");
    vector_for_each (thread, &stream->tasks->threads) {
        struct thread_state found;
        if (!thread->alive || !thread_read_state((pid_t)thread->pid, (pid_t)thread->tid, &found) ||
            found.call != futex || !(found.arguments[1] & FUTEX_PRIVATE_FLAG))
            continue;
        struct wait_record wait = {
            .kind = futex_wait_kind((uint32_t)found.arguments[1], (uint32_t)found.arguments[2]),
            .futex.address = found.arguments[0]};
        emit(collector, sender_header(stream->sender, MESSAGE_EVENT), thread, &wait,
             describe_futex(collector, thread->pid, &wait));
    }
}

static void mark_calls(struct waiting_calls *calls, const char *names, enum call_subject subject)
{
    AUTO_FREE char *copy = text_copy(names);
    char *rest = copy;
    for (const char *name; (name = strsep(&rest, " "));) {
        struct system_call_id call;
        bool is_known = succeeds(system_call_find(name, &call));
        for (size_t width = 0; is_known && width < ARRAY_COUNT(call.numbers); width++)
            if (call.numbers[width] >= 0 && call.numbers[width] < WAITING_CALL_LIMIT)
                calls->subjects[width][call.numbers[width]] = subject;
    }
}

static struct error *open_probe(struct wait_objects *collector)
{
    struct tracer_probe *probe = &collector->probe;
    struct waiting_calls calls = {0};
    mark_calls(&calls, DESCRIPTOR_CALLS, SUBJECT_DESCRIPTOR);
    mark_calls(&calls, "futex futex_time64", SUBJECT_FUTEX);
    mark_calls(&calls, "semop semtimedop semtimedop_time64", SUBJECT_SEMAPHORE);
    TRY(tracer_probe_open(probe, &collector->tracer, PROBE_OBJECT(wait_probe), take_wait));
    TRY(tracer_probe_put(probe, "calls", 0, &calls));
    TRY(tracer_probe_attach_raw(probe, "sched_wakeup", "at_wakeup"));
    TRY(tracer_probe_attach_raw(probe, "sched_wakeup_new", "at_wakeup"));
    return tracer_probe_attach_raw(probe, "sched_switch", "at_switch");
}

static void notify(void *state, const struct task_change *change)
{
    variables_follow(&((struct wait_objects *)state)->variables, change);
}

static void start_wait_objects(void *state)
{
    struct wait_objects *collector = state;
    tracer_start(state);
    if (collector->probe.programs) {
        tracer_define(&collector->tracer, &wait_on_event);
        describe_found_waits(collector);
    }
}

static void close_wait_objects(void *state)
{
    struct wait_objects *collector = state;
    tracer_probe_close(&collector->probe);
    tracer_close(&collector->tracer);
    lock_ids_deinit(&collector->ids);
    variables_deinit(&collector->variables);
    vector_deinit(&collector->name);
}

struct error *wait_objects_open(struct collectors *collectors, struct stream_set *streams)
{
    struct wait_objects *collector = collectors_add(
        collectors, struct wait_objects, .start = start_wait_objects, .close = close_wait_objects);
    lock_ids_init(&collector->ids);
    bool available, stacks;
    TRY(tracer_check_group(streams, GROUP_WAIT, &available, &stacks));
    if (!available)
        return NULL;
    TRY(tracer_open(&collector->tracer, streams, false));
    vector_push(&streams->tasks->observers, {notify, collector});
    struct error *refusal = open_probe(collector);
    if (refusal)
        tracer_probe_close(&collector->probe);
    return sender_fall_back(streams->sender, refusal, "wait events were not recorded");
}
