// Context switches.
//
// The times come from perf's switch records, which are tiny and which any user can have. The kind
// of sleep and the stack come from a record that the kernel writes just before, in rings of their
// own. If those overflow, a switch loses its stack, but no time is lost.
#include "base/memory.h"
#include "capture/collectors/kernel/tracer.h"
#include "capture/python/blocked.h"
#include "capture/python/records.h"
#include "os/remote_memory.h"
#include "system/thread_state.h"

#define FOUND_STACK_SIZE (64 * KIB)

// What is known of the switch that a CPU is in the middle of.
struct switch_out {
    uint32_t tid, stack_slot;
    const char *state;
};

struct switches {
    struct tracer times, details;
    VECTOR(struct switch_out) cpus;
    const struct id_map *found_pythons;
};

static const char *state_of_letter(char letter)
{
    switch (letter) {
    case 'R':
        return STATE_READY;
    case 'S':
        return STATE_SLEEPING;
    case 'D':
        return STATE_UNINTERRUPTIBLE;
    case 'T':
    case 't':
        return STATE_STOPPED;
    case 'X':
    case 'Z':
        return STATE_EXITED;
    case 'P':
    case 'I':
        return STATE_IDLE;
    default:
        return STATE_BLOCKED;
    }
}

// The tracepoint has a bit for each letter. A higher bit marks a thread that was preempted.
static const char *state_of_bits(uint64_t bits)
{
    static const char letters[] = "SDTtXZPI";
    return (uint8_t)bits ? state_of_letter(letters[__builtin_ctzll(bits)]) : STATE_READY;
}

static void take_details(void *tracer, const struct kernel_record *record)
{
    struct switches *collector = (void *)((char *)tracer - offsetof(struct switches, details));
    struct message origin = record->origin;
    if (!origin.tid)
        return;
    struct switch_out *switch_out = vector_slot(&collector->cpus, origin.cpu);
    *switch_out = (struct switch_out){
        origin.tid, tracer_keep_stack(tracer, record, STACK_SLOT_OF_CPU(origin.cpu))};
    collector->details.stream.dropped += collector->details.stacks && !switch_out->stack_slot;
    if (!record->subscription->tracepoint)
        return;
    switch_out->state = state_of_bits(record_number(record, 0));
    task_table_learn_kernel_tid(collector->details.stream.tasks, tracepoint_record_tid(record->raw),
                                origin.tid);
}

static void take_switch(void *state, const struct ring *ring, struct message origin)
{
    struct switches *collector = state;
    struct perf_event_header header = ring_header(ring);
    struct switch_out *pending = vector_slot(&collector->cpus, origin.cpu);
    struct switch_out switch_out = pending->tid == origin.tid ? *pending : (struct switch_out){0};
    pending->tid = 0;
    // A CPU is idle whenever no thread is on it, so there is no need to say so.
    if ((header.type != PERF_RECORD_SWITCH && header.type != PERF_RECORD_SWITCH_CPU_WIDE) ||
        !origin.tid)
        return;
    origin.time_ns = scheduler_time(origin.time_ns);
    if (!(header.misc & PERF_RECORD_MISC_SWITCH_OUT)) {
        tracer_emit(&collector->times, origin, &switch_in_event, NULL);
        return;
    }
    bool ready = header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
    struct event_value value = event_text(switch_out.state ?: ready ? STATE_READY : STATE_BLOCKED);
    origin.stack_slot = switch_out.stack_slot;
    tracer_emit(&collector->times, origin, &switch_out_event, &value);
}

static struct error *open_details(struct tracer *tracer, struct stream_set *streams, bool stacks)
{
    bool has_tracepoint = succeeds(tracepoints_check_access());
    if (!has_tracepoint && !stacks)
        return NULL;
    TRY(tracer_open(tracer, streams, stacks));
    tracer->stream.loss_kind = tracer->stream.drop_kind = INCIDENT_SWITCH_DETAILS_LOST;
    // The switch record itself marks a preemption, and an idle CPU has no stack worth having.
    bool of_preemptions = stacks && tracer->stream.scope->plan->kernel.preemption_stacks;
    const char *filter = of_preemptions ? "prev_pid != 0" : "prev_state & 255";
    AUTO_VECTOR struct id_vector sleeps = {0};
    for (unsigned state = 1; state <= UINT8_MAX; state++)
        vector_push(&sleeps, state);
    return tracer_subscribe(
        tracer, (struct subscription){has_tracepoint ? "sched:sched_switch" : NULL,
                                      take_details,
                                      {"prev_state"},
                                      .filter = filter,
                                      .filtered_values = of_preemptions ? NULL : &sleeps,
                                      .stacks = true,
                                      .software = PERF_COUNT_SW_CONTEXT_SWITCHES});
}

// /proc shows only two of the registers, so unwinding stops at a frame that needs another.
static uint32_t keep_found_stack(struct sender *sender, struct message origin,
                                 const struct thread_state *found, unsigned python_version,
                                 uint8_t *copy)
{
    size_t size = remote_memory_read((pid_t)origin.tid, found->sp, copy, FOUND_STACK_SIZE);
    if (!size)
        return 0;
    AUTO_VECTOR struct buffer python = {0};
    if (python_version)
        python_read_blocked_thread((pid_t)origin.tid, python_version, (struct bytes){copy, size},
                                   &python);
    struct stack_piece piece = {PYTHON_PIECE_START, python.count};
    origin.kind = MESSAGE_STACK;
    origin.stack_slot = STACK_SLOT_NEXT_EVENT;
    uint8_t *bytes;
    struct sample_message *stack =
        send_stack(sender, origin, sizeof(*stack) + sizeof(piece), size + python.count, &bytes);
    *stack = (struct sample_message){.header = stack->header,
                                     .mode = MODE_USER,
                                     .user_state = USER_NATIVE,
                                     .registers.pc = found->pc,
                                     .past_copy = size == FOUND_STACK_SIZE ? STACK_BEYOND_COPY : 0,
                                     .stack = {found->sp, size},
                                     .more_pieces = python.count != 0,
                                     .stack_bytes = bytes};
    stack->registers.values[architecture_native()->stack_pointer] = found->sp;
    memcpy(stack->data, &piece, sizeof(piece));
    memcpy(bytes, copy, size);
    if (python.count)
        memcpy(bytes + size, python.items, python.count);
    return origin.stack_slot;
}

// A thread that sleeps or spins throughout never switches.
static void describe_found_threads(struct switches *collector)
{
    bool stacks =
        collector->times.stream.scope->plan->kernel.stacked_groups & GROUP_BIT(GROUP_CSWITCH);
    AUTO_FREE uint8_t *copy = allocate(1, FOUND_STACK_SIZE);
    vector_for_each (thread, &collector->times.stream.tasks->threads) {
        struct thread_state found;
        if (!thread->alive || !thread_read_state((pid_t)thread->pid, (pid_t)thread->tid, &found))
            continue;
        struct message origin = sender_header(collector->times.stream.sender, MESSAGE_EVENT);
        origin.pid = thread->pid;
        origin.tid = thread->tid;
        if (stacks && found.sp)
            origin.stack_slot =
                keep_found_stack(collector->times.stream.sender, origin, &found,
                                 id_map_get(collector->found_pythons, 0, thread->pid), copy);
        struct event_value values[] = {event_text(state_of_letter(found.letter)),
                                       event_text(found.kernel_function)};
        tracer_emit(&collector->times, origin, &found_state_event, values);
    }
}

static void write_cpus(const struct stream *stream)
{
    AUTO_VECTOR struct buffer list = {0};
    vector_for_each (cpu, &stream->scope->sampled_cpus)
        buffer_printf(&list, "%s%u", list.count ? "," : "", *cpu);
    send_row(stream->sender, TRACE_PROPERTIES,
             (union trace_row){.property = {PROPERTY_SWITCH_CPUS, buffer_text(&list)}});
}

static void start_switches(void *state)
{
    struct switches *collector = state;
    if (!collector->times.is_open)
        return;
    tracer_define(&collector->times, &switch_out_event);
    if (collector->times.stream.scope->sampled_cpus.count <
        collector->times.stream.scope->cpus.count)
        write_cpus(&collector->times.stream);
    tracer_start(&collector->details);
    tracer_start(&collector->times);
    describe_found_threads(collector);
}

static void close_switches(void *state)
{
    struct switches *collector = state;
    tracer_close(&collector->times);
    tracer_close(&collector->details);
    vector_deinit(&collector->cpus);
}

struct error *switches_open(struct collectors *collectors, struct stream_set *streams)
{
    struct switches *collector = collectors_add(collectors, struct switches,
                                                .start = start_switches, .close = close_switches);
    collector->found_pythons = &streams->found_pythons;
    bool available, stacks;
    TRY(tracer_check_group(streams, GROUP_CSWITCH, &available, &stacks));
    if (!available)
        return NULL;
    TRY(open_details(&collector->details, streams, stacks));
    TRY(tracer_open(&collector->times, streams, false));
    collector->times.handle_other = take_switch;
    struct perf_event_attr attributes = {.type = PERF_TYPE_SOFTWARE,
                                         .config = PERF_COUNT_SW_DUMMY,
                                         .exclude_kernel = true,
                                         .context_switch = true};
    return stream_add_event(&collector->times.stream, attributes, events_open_on_target);
}
