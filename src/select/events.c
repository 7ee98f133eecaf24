#include "select/events.h"

// Pairing costs time, and keeps the feed from skipping the start of the trace.
static bool needs_pairing(const struct model *model, const struct event_filter *filter,
                          unsigned needs)
{
    if (!needs && !event_filter_tests_duration(filter))
        return false;
    vector_for_each (type, &model->event_types.by_id)
        if (type->opcode && event_filter_allows_type(filter, type))
            return true;
    return model->is_live;
}

void selected_events_init_without_feed(struct selected_events *events,
                                       const struct selection *selection,
                                       const struct event_filter *filter)
{
    static const struct event_filter everything;
    filter = filter ?: &everything;
    *events = (struct selected_events){
        .selection = selection,
        .filter = filter,
        .is_narrowed = selection->narrows & NARROWS_EVENTS || !event_filter_is_empty(filter) ||
                       selection->model->mask,
        .tests_duration = event_filter_tests_duration(filter),
    };
}

void selected_events_init(struct selected_events *events, const struct selection *selection,
                          const struct event_filter *filter, unsigned needs)
{
    selected_events_init_without_feed(events, selection, filter);
    event_feed_init(&events->feed, selection->model,
                    needs_pairing(selection->model, events->filter, needs));
    events->has_whole_activities =
        needs & EVENTS_WITH_WHOLE_ACTIVITIES && events->feed.pairs_activities;
    events->has_all_starts = needs & EVENTS_WITH_ALL_STARTS && events->has_whole_activities;
    if (events->has_whole_activities)
        event_feed_skip_to(&events->feed, selection->from_ns);
    else
        event_feed_skip_to_part(&events->feed, selection->from_ns, selection->to_ns, false);
}

void selected_events_deinit(struct selected_events *events)
{
    event_feed_deinit(&events->feed);
    vector_deinit(&events->verdicts);
    vector_deinit(&events->scratch);
    arena_deinit(&events->arena);
}

static struct type_verdict judge_type(struct selected_events *events, const struct event_type *type)
{
    const struct event_filter *filter = events->filter;
    // Only programs give their events levels.
    enum sample_mode mode =
        type->level || text_equal(type->provider, OWN_PROVIDER) ? MODE_USER : MODE_KERNEL;
    bool passes = !type->is_context && selection_has_mode(events->selection, mode) &&
                  event_filter_allows_type(filter, type);
    int *fields = arena_allocate(&events->arena, filter->conditions.count * sizeof(*fields));
    for (size_t i = 0; i < filter->conditions.count; i++) {
        fields[i] = event_type_find_field(type, filter->conditions.items[i].field);
        passes &= fields[i] >= 0 || text_equal(filter->conditions.items[i].field, DURATION_FIELD);
    }
    return (struct type_verdict){passes ? TYPE_PASSES : TYPE_FAILS, fields};
}

inline bool selected_events_may_keep(struct selected_events *events,
                                     const struct stream_event *event)
{
    struct type_verdict *type = vector_slot(&events->verdicts, event->type_id);
    if (type->verdict == TYPE_UNJUDGED)
        *type = judge_type(events, event->type);
    const struct event_context *context = &event->context;
    return type->verdict == TYPE_PASSES &&
           selection_has(events->selection, context->thread, context->cpu, context->time_ns);
}

static inline bool keeps(struct selected_events *events, const struct stream_event *event)
{
    if (!selected_events_may_keep(events, event))
        return false;
    const struct type_verdict *type = &events->verdicts.items[event->type_id];
    for (size_t i = 0; i < events->filter->conditions.count; i++)
        if (type->fields[i] >= 0 &&
            !field_condition_holds(&events->filter->conditions.items[i],
                                   &event->type->fields[type->fields[i]],
                                   event->values[type->fields[i]], &events->scratch))
            return false;
    return !events->filter->words.count ||
           event_has_words(events->filter, event,
                           events->selection->model->threads.items[event->context.thread].name,
                           &events->scratch);
}

// Apart from `keeps`, as an activity's duration is known only at its stop, whichever end passed.
static bool has_wanted_duration(struct selected_events *events, const struct stream_event *event,
                                bool has_duration, uint64_t duration_ns)
{
    static const struct event_field field = {DURATION_FIELD};
    const struct event_filter *filter = events->filter;
    if (filter->has_slower_than && !(has_duration && duration_ns > filter->slower_than_ns))
        return false;
    for (size_t i = 0; i < filter->conditions.count; i++) {
        const struct field_condition *condition = &filter->conditions.items[i];
        int own = events->verdicts.items[event->type_id].fields[i];
        if (!text_equal(condition->field, DURATION_FIELD))
            continue;
        if ((own < 0 && !has_duration) ||
            !field_condition_holds(condition, own < 0 ? &field : &event->type->fields[own],
                                   own < 0 ? event_number(duration_ns) : event->values[own],
                                   &events->scratch))
            return false;
    }
    return true;
}

static bool is_wanted(struct selected_events *events)
{
    struct event_feed *feed = &events->feed;
    events->is_left_out = !keeps(events, feed->event);
    bool is_awaited = false;
    if (events->has_whole_activities && feed->event->type->opcode == OPCODE_START && feed->start) {
        feed->start->is_left_out = events->is_left_out;
        events->awaited_stops += !events->is_left_out;
        if (events->has_all_starts)
            return true;
    } else if (events->has_whole_activities && feed->event->type->opcode) {
        is_awaited = feed->start && !feed->start->is_left_out;
        events->awaited_stops -= is_awaited;
    }
    if (events->is_left_out && !is_awaited)
        return false;
    uint64_t duration_ns = 0;
    bool has_duration = events->tests_duration && event_feed_duration(feed, &duration_ns);
    return !events->tests_duration ||
           has_wanted_duration(events, feed->event, has_duration, duration_ns);
}

bool selected_events_keep(struct selected_events *events, const struct stream_event *event,
                          const uint64_t *duration_ns)
{
    return keeps(events, event) &&
           (!events->tests_duration ||
            has_wanted_duration(events, event, duration_ns, duration_ns ? *duration_ns : 0));
}

bool selected_events_are_over(const struct selected_events *events, uint64_t time_ns)
{
    uint64_t to_ns = events->selection->to_ns;
    return to_ns != UINT64_MAX && time_ns >= to_ns && !events->awaited_stops;
}

enum feed_step selected_events_sift(struct selected_events *events)
{
    struct event_feed *feed = &events->feed;
    while (!events->stopped_early) {
        enum feed_step step = event_feed_next(feed);
        if (step != FEED_EVENT) {
            if (step != FEED_LOSS || selection_has_loss(events->selection, &feed->loss))
                return step;
        } else if (selected_events_are_over(events, feed->event->context.time_ns)) {
            events->stopped_early = true;
        } else if (is_wanted(events)) {
            feed->event = model_mask_event(feed->model, feed->event);
            return FEED_EVENT;
        }
    }
    return FEED_END;
}

struct counting {
    struct selected_events events;
    uint64_t count;
};

// A count needs no order, so the stream is given one block at a time and has nothing to merge.
static bool count_block(void *context, const union trace_row *row)
{
    struct counting *counting = context;
    const struct selection *selection = counting->events.selection;
    const struct trace_event_block *block = &row->event_block;
    struct event_stream *stream = &counting->events.feed.stream;
    if (!event_block_makes_sense(block))
        return false;
    if ((selection->narrows & NARROWS_EVENTS) == NARROWS_TIME &&
        selection_has_time(selection, block->time_ns) &&
        selection_has_time(selection, block->last_ns)) {
        counting->count += block->count;
    } else if (block->last_ns >= selection->from_ns && block->time_ns < selection->to_ns) {
        event_stream_add(stream, block, 0);
        for (const struct stream_event *event; (event = event_stream_next(stream));)
            counting->count += keeps(&counting->events, event);
    }
    return true;
}

uint64_t selection_count_events(const struct selection *selection)
{
    const struct model *model = selection->model;
    if (!(selection->narrows & NARROWS_EVENTS))
        return model->event_count;
    struct counting counting = {0};
    selected_events_init(&counting.events, selection, NULL, 0);
    counting.events.feed.stream.before_ns = UINT64_MAX;
    vector_for_each (chunk, &model->event_chunks)
        if (chunk->header.last_ns >= selection->from_ns &&
            chunk->header.first_ns < selection->to_ns)
            trace_reader_decode(model->reader, chunk, count_block, &counting);
    selected_events_deinit(&counting.events);
    return counting.count;
}
