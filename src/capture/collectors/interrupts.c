// Times every interrupt handler and softirq, from the tracepoints at their entries and exits.
//
// A timer sample is itself an interrupt, so it never lands in another. The driver profile records
// handlers on every sampled CPU whatever the target, since a device interrupts whichever thread
// happens to be running. The groups irq and softirq make an event of each handler that interrupts
// the target.
#include "base/numbers.h"
#include "base/text.h"
#include "capture/collectors/kernel/tracer.h"
#include "capture/handlers.h"
#include "capture/nesting.h"

// The fields that are read from the entry and exit tracepoints.
enum {
    NUMBER,
    NAME,
    RESULT
};

struct interrupts {
    struct tracer tracer;
    struct handlers *handlers;
    bool writes_rows, hard_events, soft_events;
    VECTOR(struct nesting) cpus;
};

static void enter(void *state, const struct kernel_record *record)
{
    struct interrupts *collector = state;
    const struct span_type *type = record->subscription->context;
    const struct tracepoint_field *fields = record->subscription->fields;
    uint32_t id =
        handlers_identify(collector->handlers,
                          (struct handler_entry){type, fields[NUMBER], fields[NAME], record->raw},
                          collector->writes_rows);
    nesting_enter(vector_slot(&collector->cpus, record->origin.cpu), (unsigned)(type - span_types),
                  id, record->origin.time_ns);
}

static bool makes_events(const struct interrupts *collector, const struct span_type *type)
{
    return type->role == ROLE_SOFTIRQ ? collector->soft_events
                                      : type->role != ROLE_CALLBACK && collector->hard_events;
}

static void leave(void *state, const struct kernel_record *record)
{
    struct interrupts *collector = state;
    const struct span_type *type = record->subscription->context;
    struct closed_span span;
    if (!nesting_exit(vector_slot(&collector->cpus, record->origin.cpu),
                      (unsigned)(type - span_types), record->origin.time_ns, &span))
        return;
    struct sender *sender = collector->tracer.stream.sender;
    if (sender_is_behind(sender)) {
        collector->tracer.stream.dropped += 2;
        return;
    }
    if (collector->writes_rows) {
        struct trace_interrupt row = {
            .time_ns = span.start_ns,
            .cpu = record->origin.cpu,
            .handler = span.tag,
            .self_ns = span.self_ns,
            .nested_ns = span.duration_ns - span.self_ns,
            .unhandled =
                record->subscription->fields[RESULT].size && !record_number(record, RESULT),
        };
        send_row(sender, TRACE_INTERRUPTS, (union trace_row){.interrupt = row});
    }
    if (makes_events(collector, type) && tracer_is_target(&collector->tracer, record->origin.tid)) {
        const struct handler *handler = &collector->handlers->list.items[span.tag - 1];
        struct event_value values[] = {event_text(handler->name), event_number(handler->number),
                                       event_number(span.duration_ns)};
        tracer_emit_record(&collector->tracer, record,
                           type->role == ROLE_SOFTIRQ ? &softirq_event : &irq_event, values);
    }
}

static void take_loss(void *state, const struct ring *ring, struct message origin)
{
    struct interrupts *collector = state;
    nesting_reset(vector_slot(&collector->cpus, origin.cpu));
}

static struct error *open_span_type(struct interrupts *collector, const struct span_type *type,
                                    bool stacks)
{
    struct tracer *tracer = &collector->tracer;
    AUTO_FREE char *entry = text_format("%s:%s_entry", type->subsystem, type->stem);
    AUTO_FREE char *leaving = text_format("%s:%s_exit", type->subsystem, type->stem);
    if (!tracepoints_find_named(tracer->tracepoints, entry))
        return type >= span_types + REQUIRED_SPAN_TYPES
                   ? NULL
                   : error_failure("this kernel has no tracepoint %s; use one built with "
                                   "CONFIG_EVENT_TRACING",
                                   entry);
    struct subscription subscription = {leaving,
                                        leave,
                                        {type->number_field, HANDLER_NAME_FIELD, "ret"},
                                        .on_every_thread = tracer->stream.scope->plan->interrupts,
                                        .stacks = stacks,
                                        .context = (void *)type};
    // Exits are enabled first, so that no entry is left open for want of one.
    TRY(tracer_subscribe(tracer, subscription));
    subscription.tracepoint = entry;
    subscription.handle = enter;
    subscription.stacks = false;
    return tracer_subscribe(tracer, subscription);
}

static void close_interrupts(void *state)
{
    struct interrupts *collector = state;
    tracer_close(&collector->tracer);
    vector_deinit(&collector->cpus);
}

struct error *interrupts_open(struct collectors *collectors, struct stream_set *streams,
                              struct handlers *handlers)
{
    struct interrupts *collector = collectors_add(collectors, struct interrupts,
                                                  .start = tracer_start, .close = close_interrupts);
    collector->handlers = handlers;
    const struct plan *plan = streams->registry->scope->plan;
    bool hard_stacks, soft_stacks;
    TRY(tracer_check_group(streams, GROUP_IRQ, &collector->hard_events, &hard_stacks));
    TRY(tracer_check_group(streams, GROUP_SOFTIRQ, &collector->soft_events, &soft_stacks));
    struct error *refusal = plan->interrupts ? tracepoints_check_access() : NULL;
    if (refusal)
        return sender_fall_back(streams->sender, refusal, INTERRUPTS_NOT_TIMED);
    // A row has a handler's own time, which needs every kind of handler that can run inside it.
    collector->writes_rows = plan->interrupts || (collector->hard_events && collector->soft_events);
    if (!collector->writes_rows && !collector->hard_events && !collector->soft_events)
        return NULL;

    TRY(tracer_open(&collector->tracer, streams, hard_stacks || soft_stacks));
    collector->tracer.handle_other = take_loss;
    if (plan->interrupts)
        collector->tracer.stream.loss_kind = collector->tracer.stream.drop_kind =
            INCIDENT_INTERRUPTS_LOST;
    for (const struct span_type *type = span_types; type < span_types + ARRAY_COUNT(span_types);
         type++) {
        bool stacks = type->role == ROLE_SOFTIRQ ? soft_stacks : hard_stacks;
        if (collector->writes_rows || makes_events(collector, type))
            TRY(open_span_type(collector, type, stacks && makes_events(collector, type)));
    }
    return NULL;
}
