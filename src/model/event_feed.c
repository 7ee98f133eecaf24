#include "model/event_feed.h"

#include "base/progress.h"
#include "model/load.h"

#define LEAD_GROWTH 4

static bool add_block(void *context, const union trace_row *row)
{
    struct event_feed *feed = context;
    if (!event_block_makes_sense(&row->event_block))
        return false;
    feed->loaded_events += row->event_block.count;
    if (row->event_block.last_ns >= feed->from_ns)
        event_stream_add(&feed->stream, &row->event_block, feed->block_order++);
    return true;
}

static bool has_chunks(const struct event_feed *feed)
{
    return feed->next_chunk < feed->model->event_chunks.count;
}

static void read_next_chunk(struct event_feed *feed)
{
    struct trace_chunk *chunk = &feed->model->event_chunks.items[feed->next_chunk++];
    feed->block_order = chunk->offset << 20;
    if (chunk->header.last_ns < feed->from_ns) {
        feed->skipped_chunks++;
        return;
    }
    model_report_progress(feed->model, "reading events", chunk);
    trace_reader_decode(feed->model->reader, chunk, add_block, feed);
    // After a few chunks the reader will probably go on, so read the next chunk ahead.
    if (feed->next_chunk - feed->skipped_chunks > 2 && has_chunks(feed))
        trace_reader_expect(feed->model->reader, chunk + 1);
}

static int latest_loss_first(const void *a, const void *b)
{
    const struct trace_incident *first = a, *second = b;
    return three_way(second->time_ns, first->time_ns) ?: three_way(second->thread, first->thread)
                                                     ?: three_way(second->kind, first->kind);
}

// Limits the stream to the events before the next unread chunk, pending loss or live checkpoint.
static void set_horizon(struct event_feed *feed)
{
    const struct model *model = feed->model;
    uint64_t before_ns = feed->has_ended ? UINT64_MAX : model->checkpoint_end_ns;
    if (has_chunks(feed))
        before_ns =
            minimum(model->event_chunks.items[feed->next_chunk].header.first_ns, UINT64_MAX - 1);
    // A loss is reported after the events with the same time, since it may date from the last one.
    if (feed->losses.count && vector_last(&feed->losses)->time_ns < before_ns)
        before_ns = vector_last(&feed->losses)->time_ns + 1;
    feed->stream.before_ns = before_ns;
}

static void follow_model(struct event_feed *feed)
{
    const struct model *model = feed->model;
    while (feed->next_incident < model->incidents.count) {
        const struct trace_incident *incident = &model->incidents.items[feed->next_incident++];
        if (incident_loses_events(incident->kind) && incident->count)
            vector_push(&feed->losses, *incident);
    }
    vector_sort(&feed->losses, latest_loss_first);
    feed->stream.limits = (struct id_limits){model->threads.count, model->stacks.count};
    set_horizon(feed);
}

void event_feed_init(struct event_feed *feed, const struct model *model, bool pairs_activities)
{
    *feed = (struct event_feed){model, .has_ended = !model->is_live};
    feed->pairs_activities =
        pairs_activities && (model->is_live || event_types_have_activities(&model->event_types));
    event_stream_init(&feed->stream, &model->event_types, (struct id_limits){0});
    follow_model(feed);
}

void event_feed_deinit(struct event_feed *feed)
{
    event_stream_deinit(&feed->stream);
    activity_pairing_deinit(&feed->pairing);
    vector_deinit(&feed->losses);
    vector_deinit(&feed->duration_fields);
    progress_end();
}

void event_feed_skip_to(struct event_feed *feed, uint64_t time_ns)
{
    // An activity may have started long before.
    feed->from_ns = feed->pairs_activities ? 0 : time_ns;
}

enum pairing_trial {
    PAIRING_IS_EXACT,
    PAIRING_LACKS_STARTS,
    PAIRING_CROSSES_THREADS,
};

// Tests whether reading from `start_ns` pairs the range's activities as a full read would. A stop
// that matches a start on its own thread does. A stop that matches another thread's start might
// not, and would then spoil later pairs too.
static enum pairing_trial try_pairing(const struct model *model, uint64_t start_ns,
                                      uint64_t from_ns, uint64_t to_ns, bool awaits_stops)
{
    uint64_t awaited = 0;
    CLEANUP(event_feed_deinit) struct event_feed feed;
    event_feed_init(&feed, model, true);
    feed.from_ns = start_ns;
    for (enum feed_step step; (step = event_feed_next(&feed)) != FEED_END;) {
        if (step != FEED_EVENT)
            continue;
        if (feed.event->context.time_ns >= to_ns && !awaited)
            break;
        if (awaits_stops && feed.event->type->opcode && feed.start &&
            feed.start->time_ns >= from_ns && feed.start->time_ns < to_ns)
            awaited += feed.event->type->opcode == OPCODE_START ? 1 : -1;
        if (feed.event->type->opcode != OPCODE_STOP)
            continue;
        if (feed.start && feed.start->thread != feed.end.thread)
            return PAIRING_CROSSES_THREADS;
        // A start before `start_ns` is seen if its block extends past that time, but its real stop
        // may have been skipped, so the pair cannot be trusted.
        if ((!feed.start || feed.start->time_ns < start_ns) && feed.end.time_ns >= from_ns &&
            feed.end.time_ns < to_ns)
            return PAIRING_LACKS_STARTS;
    }
    return PAIRING_IS_EXACT;
}

void event_feed_skip_to_part(struct event_feed *feed, uint64_t from_ns, uint64_t to_ns,
                             bool awaits_stops)
{
    event_feed_skip_to(feed, from_ns);
    const struct model *model = feed->model;
    if (!feed->pairs_activities || model->is_live || to_ns <= from_ns)
        return;
    uint64_t span_ns = minimum(to_ns, maximum(model->duration_ns, from_ns)) - from_ns;
    // A trial reads its events a second time, so it pays only if it skips more than it reads.
    for (uint64_t lead_ns = maximum(span_ns / LEAD_GROWTH, NS_PER_MS);
         lead_ns < from_ns / 3 && span_ns < from_ns / 3; lead_ns *= LEAD_GROWTH) {
        enum pairing_trial trial =
            try_pairing(model, from_ns - lead_ns, from_ns, to_ns, awaits_stops);
        if (trial == PAIRING_IS_EXACT)
            feed->from_ns = from_ns - lead_ns;
        if (trial != PAIRING_LACKS_STARTS)
            return;
    }
}

void event_feed_skip_to_starts(struct event_feed *feed, uint64_t from_ns, uint64_t to_ns)
{
    if (!feed->pairs_activities || feed->model->is_live || to_ns - from_ns >= from_ns)
        return;
    CLEANUP(event_feed_deinit) struct event_feed trial;
    event_feed_init(&trial, feed->model, true);
    trial.from_ns = from_ns;
    uint64_t open = 0;
    for (enum feed_step step; (step = event_feed_next(&trial)) != FEED_END;) {
        if (step == FEED_EVENT && trial.event->context.time_ns >= to_ns && !open)
            break;
        if (step != FEED_EVENT || !trial.event->type->opcode || !trial.start)
            continue;
        if (trial.start->thread != trial.end.thread)
            return;
        if (trial.start->time_ns < to_ns)
            open += trial.event->type->opcode == OPCODE_START ? 1 : -1;
    }
    feed->from_ns = from_ns;
}

struct error *event_feed_receive(struct event_feed *feed, struct model *model, struct bytes more,
                                 const char *name)
{
    TRY(trace_reader_receive(model->reader, more, name));
    model_read_arrived(model);
    model_fill_placeholders(model);
    if (has_chunks(feed) && !feed->loaded_events)
        feed->first_live_ns = model->event_chunks.items->header.first_ns;
    // The chunks are gone once the reader receives more.
    while (has_chunks(feed))
        read_next_chunk(feed);
    feed->next_chunk = model->event_chunks.count = 0;
    feed->has_ended |= !more.size;
    follow_model(feed);
    return NULL;
}

void event_feed_stop(struct event_feed *feed)
{
    feed->has_ended = true;
    set_horizon(feed);
}

static bool loss_is_due(const struct event_feed *feed)
{
    if (!feed->losses.count)
        return false;
    return vector_last(&feed->losses)->time_ns < feed->stream.before_ns ||
           (feed->has_ended && !has_chunks(feed));
}

enum feed_step event_feed_advance(struct event_feed *feed)
{
    do {
        if (loss_is_due(feed)) {
            feed->loss = feed->losses.items[--feed->losses.count];
            set_horizon(feed);
            return FEED_LOSS;
        }
        if (!has_chunks(feed))
            return feed->has_ended ? FEED_END : FEED_WAITING;
        read_next_chunk(feed);
        set_horizon(feed);
    } while (!(feed->event = event_stream_next(&feed->stream)));
    return FEED_EVENT;
}

void event_feed_pair(struct event_feed *feed)
{
    const struct stream_event *event = feed->event;
    const struct model_thread *thread = &feed->model->threads.items[event->context.thread];
    const struct id_vector *kinds = &feed->pairing.kind_of_type;
    unsigned known = event->type_id < kinds->count ? kinds->items[event->type_id] : 0;
    uint32_t kind = known ? known - 1 : activity_kind_of(&feed->pairing, event);
    feed->end = (struct activity_end){event->context.time_ns,
                                      event->values[0].number,
                                      kind,
                                      thread->process,
                                      event->context.thread,
                                      feed->model->processes.items[thread->process].pid,
                                      thread->tid};
    // Only some of the events before that time are read, so a start's stop may be missing.
    if (event->context.time_ns < feed->from_ns)
        feed->start = NULL;
    else if (event->type->opcode == OPCODE_START)
        feed->start = activity_start(&feed->pairing, &feed->end);
    else
        feed->start =
            activity_stop(&feed->pairing, &feed->end, &feed->stopped) ? &feed->stopped : NULL;
}
