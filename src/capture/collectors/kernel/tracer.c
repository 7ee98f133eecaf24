#include "capture/collectors/kernel/tracer.h"

#include <sys/ioctl.h>

#include "base/text.h"
#include "capture/copier/copier.h"
#include "system/perf_access.h"

// Events come hundreds of times as fast as samples. Without the copier, each event's stack copy
// takes this much.
#define STACK_COPY_SIZE (16 * KIB)
// These rings hold 20 ms of the busiest CPU's events, for when we are not scheduled.
#define PLAIN_RING_SIZE (8 * MIB)
#define STACKS_RING_SIZE (64 * MIB)

#define WORD sizeof(uint64_t)

static bool has_fields(const struct subscription *subscription)
{
    return subscription->tracepoint || subscription->software == PERF_COUNT_SW_BPF_OUTPUT;
}

static size_t read_raw(struct tracer *tracer, size_t offset, struct kernel_record *record)
{
    uint32_t size = (uint32_t)ring_word(record->ring, offset);
    vector_reserve(&tracer->raw, size);
    ring_copy(record->ring, offset + sizeof(size), tracer->raw.items, size);
    record->raw = (struct bytes){tracer->raw.items, size};
    return offset + sizeof(size) + size;
}

// In a tracer with stacks, every record has a callchain, even if empty. So the fields can be
// located before the tracepoint is known.
static void decode(struct stream *stream, const struct ring *ring, struct message origin)
{
    struct tracer *tracer = (struct tracer *)stream;
    if (ring_header(ring).type != PERF_RECORD_SAMPLE) {
        if (tracer->handle_other)
            tracer->handle_other(tracer, ring, origin);
        return;
    }
    struct kernel_record record = {origin, tracer->subscriptions.items, ring};
    size_t offset = STREAM_SAMPLE_BODY + WORD; // Past the address, or the period.
    if (tracer->stacks)
        offset = stack_measure_kernel(&record.stack, ring, offset);
    if (has_fields(record.subscription)) {
        offset = read_raw(tracer, offset, &record);
        uint32_t number = id_map_get(&tracer->by_tracepoint, 0, tracepoint_record_id(record.raw));
        if (!number)
            return;
        record.subscription += number - 1;
    } else {
        record.address = ring_word(ring, STREAM_SAMPLE_BODY);
    }
    if (record.subscription->stacks)
        stack_measure_user(&record.stack, ring, offset, record.subscription->timing);
    else if (record.subscription->abi)
        record.stack.abi = ring_word(ring, offset);
    record.subscription->handle(tracer, &record);
}

struct error *tracer_check_group(struct stream_set *streams, enum kernel_group group,
                                 bool *ret_available, bool *ret_stacks)
{
    const struct plan *plan = streams->registry->scope->plan;
    *ret_available = *ret_stacks = false;
    if (!plan_traces(plan, group) && !(group == GROUP_SYSCALL && plan->kernel.calls.count))
        return NULL;
    const char *name = kernel_group_names[group];
    struct shortfall shortfall = kernel_group_shortfall(group);
    *ret_available = !shortfall.refusal || shortfall.instead;
    *ret_stacks = *ret_available && plan->kernel.stacked_groups & GROUP_BIT(group);
    AUTO_FREE char *nothing = text_format("%s events were not recorded", name);
    TRY(sender_fall_back(streams->sender, shortfall.refusal, shortfall.instead ?: nothing));

    struct error *refusal = *ret_stacks ? kernel_group_check_stacks(group) : NULL;
    if (!refusal)
        return NULL;
    *ret_stacks = false;
    AUTO_FREE char *instead = text_format("%s events were recorded without stacks", name);
    return sender_fall_back(streams->sender, refusal, instead);
}

static void make_stream(struct tracer *tracer, struct stream_set *streams)
{
    tracer->stream =
        stream_make(streams, decode, INCIDENT_KERNEL_EVENTS_LOST, INCIDENT_KERNEL_EVENTS_LOST);
}

struct error *tracer_open_without_rings(struct tracer *tracer, struct stream_set *streams)
{
    make_stream(tracer, streams);
    return stream_open(&tracer->stream, &(struct id_vector){0}, 0);
}

struct error *tracer_open(struct tracer *tracer, struct stream_set *streams, bool stacks)
{
    make_stream(tracer, streams);
    const struct recording_scope *scope = tracer->stream.scope;
    tracer->stacks = stacks;
    tracer->max_kernel_frames = perf_max_kernel_frames();
    error_destroy(perf_check_tracepoint_data() ?: tracepoints_create(&tracer->tracepoints));
    const struct id_vector *cpus = tracer->needs_every_cpu ? &scope->cpus : &scope->sampled_cpus;
    tracer->copier = stacks ? copier_of(streams) : NULL;
    size_t size = stacks && !tracer->copier ? STACKS_RING_SIZE : PLAIN_RING_SIZE;
    TRY(stream_open_at_most(&tracer->stream, cpus, stream_afford_ring(scope, cpus->count, size)));
    tracer->is_open = true;
    return NULL;
}

struct error *tracer_open_group(struct tracer *tracer, struct stream_set *streams,
                                enum kernel_group group)
{
    bool available, stacks;
    TRY(tracer_check_group(streams, group, &available, &stacks));
    return available ? tracer_open(tracer, streams, stacks) : NULL;
}

static struct perf_event_attr describe_event(const struct tracer *tracer,
                                             const struct subscription *subscription,
                                             const struct tep_event *tracepoint)
{
    struct perf_event_attr attributes = {.type = PERF_TYPE_SOFTWARE,
                                         .config = subscription->software,
                                         .sample_period = 1,
                                         .sample_type = PERF_SAMPLE_ADDR,
                                         .exclude_kernel = subscription->user_only};
    if (tracepoint) {
        attributes.type = PERF_TYPE_TRACEPOINT;
        attributes.config = tracepoint_id(tracepoint);
    }
    // Without the period, a tracepoint that counts nanoseconds would write a record for each.
    if (has_fields(subscription))
        attributes.sample_type = PERF_SAMPLE_PERIOD | PERF_SAMPLE_RAW;
    if (subscription->stacks) {
        stack_request(&attributes, subscription->timing == COPY_IN_RECORD ? STACK_COPY_SIZE : 0);
        return attributes;
    }
    if (tracer->stacks) {
        attributes.sample_type |= PERF_SAMPLE_CALLCHAIN;
        attributes.exclude_callchain_kernel = attributes.exclude_callchain_user = true;
    }
    if (subscription->abi) {
        attributes.sample_type |= PERF_SAMPLE_REGS_USER;
        attributes.sample_regs_user = 1;
    }
    return attributes;
}

static struct error *attach_copier(struct tracer *tracer, const struct subscription *subscription,
                                   size_t first)
{
    const struct event_list *events = &tracer->stream.events;
    if (!subscription->tracepoint)
        return copier_serve_events(tracer->copier, &tracer->stream, first);
    if (first == events->count)
        return NULL;
    return copier_serve_tracepoint(
        tracer->copier, subscription->tracepoint, events->items[first].attributes->config,
        (struct copy_filter){subscription->fields[0], subscription->filtered_values});
}

struct error *tracer_subscribe(struct tracer *tracer, struct subscription subscription)
{
    if (!tracer->is_open)
        return NULL;
    const struct tep_event *tracepoint = NULL;
    if (subscription.tracepoint) {
        if (tracer->tracepoints)
            tracepoint = tracepoints_find_named(tracer->tracepoints, subscription.tracepoint);
        if (!tracepoint)
            return NULL;
        for (size_t i = 0; i < MAX_SUBSCRIBED_FIELDS; i++)
            subscription.fields[i] = tracepoint_field(tracepoint, subscription.field_names[i]);
    }
    *id_map_slot(&tracer->by_tracepoint, 0, tracepoint ? tracepoint_id(tracepoint) : 0) =
        (uint32_t)tracer->subscriptions.count + 1;
    if (tracepoint)
        subscription.tracepoint =
            arena_copy_text(&tracer->stream.set->registry->arena, subscription.tracepoint);
    subscription.stacks &= tracer->stacks;
    if (subscription.stacks && tracer->copier && subscription.copier != COPIER_IS_UNUSED)
        subscription.timing = subscription.copier == COPIER_IS_CALLED
                                  ? COPY_AFTER_RECORDS
                                  : copier_timing_for(tracer->copier, subscription.tracepoint);
    struct perf_event_attr attributes = describe_event(tracer, &subscription, tracepoint);
    subscription.is_page_fault = event_is_page_fault(&attributes, subscription.tracepoint);
    if (subscription.stacks && subscription.is_page_fault)
        stream_expect_own_faults(&tracer->stream);
    vector_push(&tracer->subscriptions, subscription);

    const struct event_list *events = &tracer->stream.events;
    size_t first = events->count;
    struct error *err =
        stream_add_event(&tracer->stream, attributes,
                         subscription.on_every_thread ? events_open_on_cpu : events_open_on_target);
    if (err)
        return tracepoint ? error_context(err, "%s", subscription.tracepoint) : err;
    for (size_t i = first; subscription.filter && i < events->count; i++)
        ioctl(events->items[i].fd, PERF_EVENT_IOC_SET_FILTER, subscription.filter);
    return subscription.timing == COPY_IN_RECORD || subscription.copier
               ? NULL
               : attach_copier(tracer, &subscription, first);
}

struct error *tracer_subscribe_all(struct tracer *tracer, const struct subscription *subscriptions,
                                   size_t count)
{
    for (size_t i = 0; i < count; i++)
        TRY(tracer_subscribe(tracer, subscriptions[i]));
    return NULL;
}

void tracer_start(void *collector)
{
    events_enable(&((struct tracer *)collector)->stream.events);
}

void tracer_close(void *collector)
{
    struct tracer *tracer = collector;
    tracepoints_destroyp(&tracer->tracepoints);
    vector_deinit(&tracer->subscriptions);
    id_map_deinit(&tracer->by_tracepoint);
    id_map_deinit(&tracer->by_type);
    vector_deinit(&tracer->layouts);
    vector_deinit(&tracer->raw);
}

const struct event_layout *tracer_define(struct tracer *tracer, const struct event_type *type)
{
    uint32_t number = id_map_number(&tracer->by_type, 0, (uintptr_t)type);
    if (number > tracer->layouts.count)
        vector_push(&tracer->layouts, send_event_type(tracer->stream.sender, type));
    return &tracer->layouts.items[number - 1];
}

void tracer_emit(struct tracer *tracer, struct message origin, const struct event_type *type,
                 const struct event_value *values)
{
    const struct recording_scope *scope = tracer->stream.scope;
    if (tracer->needs_every_cpu && scope->plan->cpus.count &&
        !id_vector_contains(&scope->sampled_cpus, origin.cpu))
        return;
    if (sender_is_behind(tracer->stream.sender)) {
        tracer->stream.dropped++;
        tracer->stream.first_drop_ns = tracer->stream.first_drop_ns ?: origin.time_ns;
    } else {
        send_event(tracer->stream.sender, origin, tracer_define(tracer, type), values);
    }
}

uint32_t tracer_keep_stack(struct tracer *tracer, const struct kernel_record *record, uint32_t slot)
{
    if (!record->subscription->stacks || sender_is_behind(tracer->stream.sender))
        return 0;
    if (record->subscription->is_page_fault && stream_is_own_fault(&tracer->stream, record->origin))
        return 0;
    struct message origin = record->origin;
    origin.kind = MESSAGE_STACK;
    origin.stack_slot = slot;
    struct stack_parts parts = record->stack;
    parts.of_outsider =
        record->subscription->on_every_thread && !tracer_is_target(tracer, origin.tid);
    const struct sample_message *stack =
        stack_send(&tracer->stream, origin, record->ring, &parts, tracer->max_kernel_frames);
    // In a stream whose drops cost only stacks, a lost copy counts as a drop. Elsewhere, the
    // stack's ending reports it.
    tracer->stream.dropped += tracer->stream.drop_kind == INCIDENT_SWITCH_DETAILS_LOST &&
                              stack->past_copy == STACK_COPY_LOST &&
                              tracer_is_target(tracer, origin.tid) && origin.tid != UINT32_MAX;
    return slot;
}

void tracer_emit_record(struct tracer *tracer, const struct kernel_record *record,
                        const struct event_type *type, const struct event_value *values)
{
    struct message origin = record->origin;
    origin.stack_slot = tracer_keep_stack(tracer, record, STACK_SLOT_NEXT_EVENT);
    tracer_emit(tracer, origin, type, values);
}

struct event_field field_of_column(const struct tracepoint_column *column)
{
    static const enum field_kind kinds[] = {
        [SHAPE_UNSIGNED] = FIELD_UNSIGNED, [SHAPE_SIGNED] = FIELD_SIGNED,
        [SHAPE_HEX] = FIELD_HEX,           [SHAPE_BOOLEAN] = FIELD_BOOLEAN,
        [SHAPE_TEXT] = FIELD_TEXT,         [SHAPE_BYTES] = FIELD_BYTES,
    };
    return (struct event_field){column->name, kinds[column->shape], column->element_size};
}
