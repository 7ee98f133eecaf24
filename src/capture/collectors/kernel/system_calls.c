// System calls: an event as each is entered, and one as it returns.
#include "system/system_calls.h"
#include "base/text.h"
#include "capture/collectors/kernel/calls_in_progress.h"
#include "trace/kernel_events.h"

struct system_calls {
    struct tracer tracer;
    struct calls_in_progress calls;
    struct id_map by_number;
    VECTOR(char *) names;
};

static struct event_value name_of(struct system_calls *collector, const struct system_call *call)
{
    // A program can ask for any number, and none this large has a name.
    if ((uint64_t)call->number > UINT16_MAX)
        return event_text("[unknown]");
    uint32_t index =
        id_map_number(&collector->by_number, call->foreign, (uint64_t)call->number) - 1;
    if (index == collector->names.count)
        vector_push(&collector->names, system_call_name(call->number, call->foreign)
                                           ?: text_format("syscall_%ld", call->number));
    return event_text(collector->names.items[index]);
}

static void enter(void *state, const struct kernel_record *record)
{
    struct system_calls *collector = state;
    const struct system_call *call = calls_enter(&collector->calls, record);
    struct event_value values[] = {
        name_of(collector, call),
        event_number((uint64_t)call->number),
        {.size = sizeof(call->arguments), .data = (const uint8_t *)call->arguments}};
    tracer_emit_record(&collector->tracer, record, &syscall_enter_event, values);
}

static void leave(void *state, const struct kernel_record *record)
{
    struct system_calls *collector = state;
    struct system_call call;
    calls_leave(&collector->calls, record, &call);
    struct event_value values[] = {name_of(collector, &call), event_number((uint64_t)call.number),
                                   event_number((uint64_t)call.result),
                                   event_number(record->origin.time_ns - call.start_ns)};
    tracer_emit_record(&collector->tracer, record, &syscall_exit_event, values);
}

static void notify(void *state, const struct task_change *change)
{
    if (change->kind == TASK_EXITED)
        calls_end_thread(&((struct system_calls *)state)->calls, change->origin.tid);
}

static void take_loss(void *state, const struct ring *ring, struct message origin)
{
    calls_forget(&((struct system_calls *)state)->calls);
}

static void close_system_calls(void *state)
{
    struct system_calls *collector = state;
    tracer_close(&collector->tracer);
    calls_deinit(&collector->calls);
    id_map_deinit(&collector->by_number);
    vector_for_each (name, &collector->names)
        free(*name);
    vector_deinit(&collector->names);
}

struct error *system_calls_open(struct collectors *collectors, struct stream_set *streams)
{
    struct tracer *tracer = &collectors_add(collectors, struct system_calls, .start = tracer_start,
                                            .close = close_system_calls)
                                 ->tracer;
    tracer->needs_every_cpu = true;
    TRY(tracer_open_group(tracer, streams, GROUP_SYSCALL));
    vector_push(&streams->tasks->observers, {notify, tracer});
    tracer->handle_other = take_loss;
    TRY(tracer_subscribe(tracer, (struct subscription){CALL_EXIT(leave)}));
    return tracer_subscribe(tracer, (struct subscription){CALL_ENTRY(enter), .stacks = true});
}
