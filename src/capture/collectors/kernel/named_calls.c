// The system calls of --syscall, each as one event when it returns.
//
// The kernel filters raw_syscalls by number. Those tracepoints see 32-bit processes too, unlike
// those under `syscalls`, but a filter cannot tell which ABI a number belongs to: 3 is read in a
// 32-bit process, and close in any other. So the 32-bit numbers have perf events of their own.
// These are paused if they keep matching other calls while the target has had no 32-bit process.
#include <elf.h>
#include <fcntl.h>

#include "base/text.h"
#include "capture/collectors/kernel/calls_in_progress.h"
#include "capture/task_slots.h"
#include "os/file.h"
#include "system/system_calls.h"

#define MAX_FALSE_MATCHES 10000
#define RESULT_FIELD ((struct event_field){"result", FIELD_SIGNED})
#define DURATION_FIELD ((struct event_field){"duration_ns", FIELD_UNSIGNED})

// An event has only the fields that are known, so that none reads as a false 0.
enum seen {
    SEEN_ENTRY = 1,
    SEEN_RETURN = 2,
    SEEN_BOTH = 3,
};

// A call as processes of one word size make it.
struct call_kind {
    struct tracepoint_columns arguments;
    struct event_type types[SEEN_BOTH + 1];
    bool starts_task; // The call also returns in the new task.
};

struct open_call {
    const struct call_kind *kind; // NULL if the thread is not in a call.
    struct message entry;
    uint64_t arguments[MAX_CALL_ARGUMENTS];
};

struct named_calls {
    struct tracer tracer;
    VECTOR(struct call_kind) kinds;
    struct id_map by_number;
    struct task_slots by_tid;
    VECTOR(struct open_call) calls;
    struct arena arena;

    size_t first_32_bit_event; // The 32-bit events run from here to the end of the stream's list.
    unsigned false_matches;
    bool has_32_bit_process, is_paused;
};

static void pause_32_bit_events(struct named_calls *collector, bool paused)
{
    struct event_list *events = &collector->tracer.stream.events;
    events_pause(events, collector->first_32_bit_event,
                 events->count - collector->first_32_bit_event, paused);
    collector->is_paused = paused;
}

static void expect_32_bit_calls(struct named_calls *collector)
{
    collector->has_32_bit_process = true;
    if (!collector->is_paused)
        return;
    pause_32_bit_events(collector, false);
    send_note(collector->tracer.stream.sender,
              "--syscall may have missed the first calls of a 32-bit process that started late; "
              "--trace syscall has them all");
}

// Returns NULL for a call that only shares its number with a chosen call of the other ABI.
static const struct call_kind *kind_of(struct named_calls *collector,
                                       const struct kernel_record *record)
{
    uint32_t index = id_map_get(&collector->by_number, record->stack.abi == PERF_SAMPLE_REGS_ABI_32,
                                record_number(record, 0));
    if (!index && !collector->has_32_bit_process && ++collector->false_matches == MAX_FALSE_MATCHES)
        pause_32_bit_events(collector, true);
    return index ? &collector->kinds.items[index - 1] : NULL;
}

static struct open_call *call_of(struct named_calls *collector, uint32_t tid)
{
    return vector_slot(&collector->calls, task_slot(&collector->by_tid, tid));
}

static void emit(struct named_calls *collector, struct open_call *call, enum seen seen,
                 struct message origin, uint64_t result)
{
    const struct call_kind *kind = take_pointer(call->kind);
    struct event_value values[MAX_CALL_ARGUMENTS + 2], *next = values;
    struct bytes registers = {(const uint8_t *)call->arguments, sizeof(call->arguments)};
    for (size_t i = 0; seen & SEEN_ENTRY && i < kind->arguments.count; i++)
        *next++ = event_number(tracepoint_read_number(kind->arguments.items[i].field, registers));
    if (seen & SEEN_RETURN)
        *next++ = event_number(result);
    if (seen & SEEN_ENTRY) {
        *next = event_number(origin.time_ns - minimum(call->entry.time_ns, origin.time_ns));
        origin.stack_slot = call->entry.stack_slot;
    }
    tracer_emit(&collector->tracer, origin, &kind->types[seen], values);
}

static void emit_if_unfinished(struct named_calls *collector, struct open_call *call,
                               uint64_t time_ns)
{
    struct message origin = call->entry;
    origin.time_ns = time_ns;
    if (call->kind)
        emit(collector, call, SEEN_ENTRY, origin, 0);
}

static void enter(void *state, const struct kernel_record *record)
{
    struct named_calls *collector = state;
    struct open_call *call = call_of(collector, record->origin.tid);
    emit_if_unfinished(collector, call, record->origin.time_ns);
    *call = (struct open_call){kind_of(collector, record), record->origin};
    if (!call->kind)
        return;
    struct bytes arguments = tracepoint_read_bytes(record->subscription->fields[1], record->raw);
    memcpy(call->arguments, arguments.data, minimum(arguments.size, sizeof(call->arguments)));
    call->entry.stack_slot = tracer_keep_stack(&collector->tracer, record,
                                               STACK_SLOT_OF_CALL(call - collector->calls.items));
    task_table_learn_kernel_tid(collector->tracer.stream.tasks, tracepoint_record_tid(record->raw),
                                record->origin.tid);
}

// A thread is in one call at a time, so a return ends that call, whatever its number has become.
static void leave(void *state, const struct kernel_record *record)
{
    struct named_calls *collector = state;
    struct open_call *call = call_of(collector, record->origin.tid);
    uint64_t result = record_number(record, 1);
    if (call->kind) {
        emit(collector, call, SEEN_BOTH, record->origin, result);
        return;
    }
    struct open_call earlier = {kind_of(collector, record)};
    if (earlier.kind && (result || !earlier.kind->starts_task))
        emit(collector, &earlier, SEEN_RETURN, record->origin, result);
}

static void take_exec(void *state, const struct kernel_record *record)
{
    struct named_calls *collector = state;
    if (record->stack.abi == PERF_SAMPLE_REGS_ABI_32)
        expect_32_bit_calls(collector);
    // A thread that is not the first of its process takes over the id of the first.
    uint32_t old_tid =
        task_table_own_tid(collector->tracer.stream.tasks, (uint32_t)record_number(record, 0));
    struct open_call *old = call_of(collector, old_tid), call = *old;
    old->kind = NULL;
    if (call.kind)
        *call_of(collector, record->origin.tid) = call;
}

static bool is_32_bit(uint32_t pid)
{
    AUTO_FREE char *path = text_format("/proc/%u/exe", pid);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    uint8_t class;
    return fd >= 0 && file_read_at(fd, EI_CLASS, &class, 1) && class == ELFCLASS32;
}

static void notify(void *state, const struct task_change *change)
{
    struct named_calls *collector = state;
    if (change->kind == TASK_EXITED) {
        emit_if_unfinished(collector, call_of(collector, change->origin.tid),
                           change->origin.time_ns);
        task_slot_release(&collector->by_tid, change->origin.tid);
    } else if (change->kind == TASK_STARTED && change->existing && change->of_process &&
               is_32_bit(change->origin.pid)) {
        expect_32_bit_calls(collector);
    }
}

// After a loss, the next return may belong to a later call.
static void take_loss(void *state, const struct ring *ring, struct message origin)
{
    vector_for_each (call, &((struct named_calls *)state)->calls)
        call->kind = NULL;
}

static void add_kind(struct named_calls *collector, const struct system_call_id *id, bool foreign)
{
    struct call_kind kind = {.starts_task = text_is_among(id->name, "clone clone3 fork vfork")};
    system_call_list_arguments(collector->tracer.tracepoints, id->name, foreign, &kind.arguments);
    for (enum seen seen = SEEN_ENTRY; seen <= SEEN_BOTH; seen++) {
        struct event_field *fields =
            arena_allocate(&collector->arena, (MAX_CALL_ARGUMENTS + 2) * sizeof(*fields));
        unsigned count = 0;
        for (; seen & SEEN_ENTRY && count < kind.arguments.count; count++)
            fields[count] = field_of_column(&kind.arguments.items[count]);
        if (seen & SEEN_RETURN)
            fields[count++] = RESULT_FIELD;
        if (seen & SEEN_ENTRY)
            fields[count++] = DURATION_FIELD;
        kind.types[seen] =
            (struct event_type){SYSCALL_PROVIDER, id->name, .field_count = count, .fields = fields};
    }
    vector_push(&collector->kinds, kind);
    *id_map_slot(&collector->by_number, foreign, (uint64_t)id->numbers[foreign]) =
        (uint32_t)collector->kinds.count;
}

// The filter is terse, as the kernel takes a filter of at most a page. A number is in only one of
// the filters, or its records would come twice.
static void add_to_filter(struct buffer *filter, struct id_vector *used, int number)
{
    if (id_vector_contains(used, (unsigned)number))
        return;
    vector_push(used, (unsigned)number);
    buffer_printf(filter, "%sid==%d", filter->count ? "||" : "", number);
}

static struct error *subscribe(struct named_calls *collector, bool foreign,
                               struct id_vector *entries, struct id_vector *exits)
{
    struct tracer *tracer = &collector->tracer;
    AUTO_VECTOR struct buffer entry_filter = {0}, exit_filter = {0};
    vector_for_each (id, &tracer->stream.scope->plan->kernel.calls) {
        if (id->numbers[foreign] >= 0) {
            add_kind(collector, id, foreign);
            add_to_filter(&entry_filter, entries, id->numbers[foreign]);
            add_to_filter(&exit_filter, exits, id->numbers[foreign]);
        }
        // sigreturn returns without a number, and on x86 execveat returns as execve.
        if (text_ends_with(id->name, "sigreturn"))
            add_to_filter(&exit_filter, exits, -1);
        struct system_call_id execve;
        if (text_equal(id->name, "execveat")) {
            TRY(system_call_find("execve", &execve));
            add_to_filter(&exit_filter, exits, execve.numbers[foreign]);
        }
    }
    if (exit_filter.count)
        TRY(tracer_subscribe(
            tracer, (struct subscription){CALL_EXIT(leave), .filter = buffer_text(&exit_filter)}));
    if (entry_filter.count)
        TRY(tracer_subscribe(
            tracer, (struct subscription){CALL_ENTRY(enter), .filter = buffer_text(&entry_filter),
                                          .filtered_values = entries, .stacks = true}));
    return NULL;
}

static void stop_named_calls(void *state)
{
    struct named_calls *collector = state;
    uint64_t now_ns = sender_now_ns(collector->tracer.stream.sender);
    vector_for_each (call, &collector->calls)
        emit_if_unfinished(collector, call, now_ns);
}

static void close_named_calls(void *state)
{
    struct named_calls *collector = state;
    tracer_close(&collector->tracer);
    vector_for_each (kind, &collector->kinds)
        vector_deinit(&kind->arguments);
    vector_deinit(&collector->kinds);
    vector_deinit(&collector->calls);
    id_map_deinit(&collector->by_number);
    task_slots_deinit(&collector->by_tid);
    arena_deinit(&collector->arena);
}

struct error *named_calls_open(struct collectors *collectors, struct stream_set *streams)
{
    struct named_calls *collector =
        collectors_add(collectors, struct named_calls, .start = tracer_start,
                       .stop = stop_named_calls, .close = close_named_calls);
    struct tracer *tracer = &collector->tracer;
    tracer->needs_every_cpu = true;
    TRY(tracer_open_group(tracer, streams, GROUP_SYSCALL));
    if (!tracer->is_open)
        return NULL;
    vector_for_each (id, &tracer->stream.scope->plan->kernel.calls) {
        struct error *remark = check_call_is_native(id);
        if (remark)
            send_note(streams->sender, "%s", remark->message);
        error_destroy(remark);
    }
    tracer->handle_other = take_loss;
    vector_push(&streams->tasks->observers, {notify, collector});
    TRY(tracer_subscribe(
        tracer,
        (struct subscription){"sched:sched_process_exec", take_exec, {"old_pid"}, .abi = true}));
    AUTO_VECTOR struct id_vector entries = {0}, exits = {0};
    TRY(subscribe(collector, false, &entries, &exits));
    collector->first_32_bit_event = tracer->stream.events.count;
    return subscribe(collector, true, &entries, &exits);
}
