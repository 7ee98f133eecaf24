// Context switches, wake-ups, and the counters that are read on switches.
//
// Windows logs a thread's stack at switch-in, but a trace stores it at the preceding switch-out.
// The two stacks are the same, so an extra pass collects them in advance.
#include "import/etl/importer.h"
#include "import/etl/packed_switches.h"
#include "trace/kernel_event_types.h"

#define READIED_BY_DPC 1
#define SWITCH_PMC_EVENT 1

KERNEL_EVENT(switch_out_for_event, EVENT_SWITCH_OUT, {"state", FIELD_TEXT},
             {FIELD_WAIT_REASON, FIELD_TEXT});

// KWAIT_REASON. A wait that the kernel makes for a device, a page or a lock is uninterruptible.
#define FIRM(name)                                                                                 \
    {                                                                                              \
        name, STATE_UNINTERRUPTIBLE                                                                \
    }
void etl_scheduler_deinit(struct etl_scheduler *scheduler)
{
    id_map_deinit(&scheduler->resumption_numbers);
    vector_for_each (resumptions, &scheduler->resumptions)
        vector_deinit(&resumptions->list);
    vector_deinit(&scheduler->resumptions);
    vector_deinit(&scheduler->wait_reasons);
    vector_deinit(&scheduler->counter_names);
}

static const struct wait_reason {
    const char *name, *state;
} wait_reasons[] = {
    FIRM("Executive"),
    FIRM("FreePage"),
    FIRM("PageIn"),
    FIRM("PoolAllocation"),
    {"DelayExecution"},
    {"Suspended", STATE_STOPPED},
    {"UserRequest"},
    FIRM("WrExecutive"),
    FIRM("WrFreePage"),
    FIRM("WrPageIn"),
    FIRM("WrPoolAllocation"),
    {"WrDelayExecution"},
    {"WrSuspended", STATE_STOPPED},
    {"WrUserRequest"},
    {"WrEventPair"},
    {"WrQueue"},
    {"WrLpcReceive"},
    {"WrLpcReply"},
    FIRM("WrVirtualMemory"),
    FIRM("WrPageOut"),
    {"WrRendezvous"},
    {"WrKeyedEvent"},
    {"WrTerminated"},
    {"WrProcessInSwap"},
    {"WrCpuRateControl"},
    {"WrCalloutStack"},
    {"WrKernel"},
    FIRM("WrResource"),
    FIRM("WrPushLock"),
    FIRM("WrMutex"),
    {"WrQuantumEnd"},
    {"WrDispatchInt"},
    {"WrPreempted"},
    {"WrYieldExecution"},
    FIRM("WrFastMutex"),
    FIRM("WrGuardedMutex"),
    FIRM("WrRundown"),
    {"WrAlertByThreadId"},
    {"WrDeferredPreempt"},
    FIRM("WrPhysicalFault"),
    {"WrIoRing"},
    {"WrMdlCache"},
    {"WrRcu"},
};

void survey_counter_names(struct etl_importer *importer, const struct etl_record *record)
{
    struct cursor cursor = cursor_over(record->payload);
    for (uint32_t count = importer->scheduler.counter_names.count ? 0 : cursor_u32(&cursor);
         count-- && cursor.left;)
        vector_push(&importer->scheduler.counter_names,
                    arena_copy_text(&importer->arena, cursor_utf16(&cursor, &importer->text)));
}

static struct resumptions *resumptions_of(struct etl_importer *importer, uint32_t tid)
{
    return vector_slot(&importer->scheduler.resumptions,
                       id_map_number(&importer->scheduler.resumption_numbers, 0, tid));
}

static void note_resumption(void *context, const struct etl_record *record,
                            const struct raw_stack *stack)
{
    struct etl_importer *importer = context;
    uint32_t tid = (uint32_t)integer_at(record->payload, SWITCH_NEW_TID, 4);
    if (!record_is(record, KERNEL_SWITCH) || record->payload.size < SWITCH_MIN_SIZE || !tid)
        return;
    struct address_lists *lists = &importer->stack_index.lists;
    struct resumptions *resumptions = resumptions_of(importer, tid);
    vector_push(&resumptions->list, {{address_lists_add(lists, stack->parts[0]),
                                      address_lists_add(lists, stack->parts[1])}});
}

struct error *find_stacks_of_waits(struct etl_importer *importer)
{
    struct stack_index *index = &importer->stack_index;
    return importer->scheduler.has_switches && (index->walks || index->references)
               ? merge_with_stacks(&importer->recording, index, note_resumption, importer)
               : NULL;
}

static struct raw_stack next_resumption(struct etl_importer *importer, uint32_t tid)
{
    struct raw_stack stack = {0};
    const struct resumptions *all = resumptions_of(importer, tid);
    for (size_t i = 0; all->next < all->list.count && i < ARRAY_COUNT(stack.parts); i++)
        stack.parts[i] =
            address_lists_get(&importer->stack_index.lists, all->list.items[all->next].parts[i]);
    return stack;
}

static void define_counters(struct etl_importer *importer, size_t count)
{
    importer->scheduler.counter_count = count;
    for (size_t i = 0; i < count; i++) {
        const char *name = i < importer->scheduler.counter_names.count
                               ? importer->scheduler.counter_names.items[i]
                               : arena_format(&importer->arena, "counter_%zu", i + 1);
        trace_write(importer->writer, TRACE_PMC_SOURCES,
                    &(struct trace_pmc_source){i + 1, name, name});
    }
    trace_write(importer->writer, TRACE_PMC_EVENTS,
                &(struct trace_pmc_event){SWITCH_PMC_EVENT, PMC_SWITCH, "cswitch"});
}

// If the outgoing thread is not the last incoming one, switches were lost in between.
static void count_interval(struct etl_importer *importer, struct due_record due,
                           const struct thread *leaving)
{
    struct imported_cpu *cpu = &importer->cpus.items[due.record->cpu];
    size_t count = due.record->extra.size / sizeof(uint64_t);
    if (count && !importer->scheduler.counter_count)
        define_counters(importer, count);
    struct buffer *counts = &importer->text;
    counts->count = 0;
    for (size_t i = 0; i < importer->scheduler.counter_count; i++) {
        uint64_t now = integer_at(due.record->extra, i * sizeof(uint64_t), 8);
        buffer_append_varint(counts, now >= cpu->counts[i] ? 1 + now - cpu->counts[i] : 0);
        cpu->counts[i] = now;
    }
    bool is_exact = leaving && leaving->row.id == cpu->thread;
    if (count && count == importer->scheduler.counter_count && count == cpu->count_count)
        trace_write(importer->writer, TRACE_PMC_INTERVALS,
                    &(struct trace_pmc_interval){cpu->counted_ns, due.time_ns - cpu->counted_ns,
                                                 due.record->cpu, is_exact ? PMC_EXACT : PMC_MIXED,
                                                 is_exact ? leaving->row.id : 0, 0,
                                                 SWITCH_PMC_EVENT, buffer_bytes(counts)});
    cpu->count_count = count;
    cpu->counted_ns = due.time_ns;
}

static void switch_out(struct etl_importer *importer, struct due_record due,
                       const struct thread *thread)
{
    uint8_t state = due.record->payload.data[SWITCH_OLD_STATE];
    uint8_t number = due.record->payload.data[SWITCH_WAIT_REASON];
    bool waits = state == THREAD_WAITING || state == THREAD_GATE_WAIT || state == THREAD_TRANSITION;
    struct wait_reason reason = {"", state == THREAD_TERMINATED ? STATE_EXITED : STATE_READY};
    if (waits)
        reason =
            number < ARRAY_COUNT(wait_reasons) ? wait_reasons[number] : (struct wait_reason){""};
    *vector_slot(&importer->scheduler.wait_reasons, thread->row.id) = waits ? number : 0;
    struct raw_stack stack = {0};
    if (state != THREAD_TERMINATED)
        stack = next_resumption(importer, (uint32_t)thread->row.tid);
    due.stack = &stack;
    write_event(importer, &switch_out_for_event, context_of(importer, due, thread),
                EVENT_VALUES(event_text(reason.state ?: STATE_SLEEPING), event_text(reason.name)));
}

bool import_context_switch(struct etl_importer *importer, struct due_record due)
{
    struct bytes payload = due.record->payload;
    if (payload.size < SWITCH_MIN_SIZE)
        return false;
    uint32_t new_tid = (uint32_t)integer_at(payload, SWITCH_NEW_TID, 4);
    const struct thread *old =
        find_thread(importer, NO_ID, (uint32_t)integer_at(payload, SWITCH_OLD_TID, 4), due.time_ns);
    const struct thread *new = find_thread(importer, NO_ID, new_tid, due.time_ns);
    struct imported_cpu *cpu = vector_slot(&importer->cpus, due.record->cpu);
    count_interval(importer, due, old);
    cpu->thread = new ? (uint32_t) new->row.id : 0;
    if (old && old->row.tid)
        switch_out(importer, due, old);
    if (new &&new_tid) {
        resumptions_of(importer, new_tid)->next++;
        write_event(importer, &switch_in_event,
                    (struct event_context){due.time_ns, cpu->thread, due.record->cpu}, NULL);
    }
    importer->counts.switches++;
    importer->last_measured_ns = due.time_ns;
    return true;
}

bool import_ready(struct etl_importer *importer, struct due_record due)
{
    struct cursor cursor = cursor_over(due.record->payload);
    uint32_t tid = cursor_u32(&cursor);
    cursor_bytes(&cursor, 2);
    bool is_by_dpc = cursor_integer(&cursor, 1) & READIED_BY_DPC;
    if (cursor.overrun || tid == NO_ID)
        return false;
    const struct thread *woken = find_thread(importer, NO_ID, tid, due.time_ns);
    const struct thread *waker = writing_thread(importer, due);
    struct event_context context = context_of(importer, due, waker);
    context.thread = (uint32_t)woken->row.id;
    uint8_t reason = *vector_slot(&importer->scheduler.wait_reasons, woken->row.id);
    bool is_thread = !is_by_dpc && (!waker || waker->row.tid);
    bool is_timer = !is_thread && reason < ARRAY_COUNT(wait_reasons) &&
                    text_ends_with(wait_reasons[reason].name, "DelayExecution");
    const char *kind = is_thread ? WAKER_THREAD : is_timer ? WAKER_TIMER : WAKER_INTERRUPT;
    const char *name = is_timer ? WAKER_TIMER : !is_thread ? "DPC" : waker ? waker->row.name : "";
    write_event(importer, &wakeup_event, context,
                EVENT_VALUES(event_text(name), event_text(kind),
                             event_number(is_thread && waker ? waker->row.tid : 0)));
    importer->counts.readies++;
    return true;
}
