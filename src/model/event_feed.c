#include "model/event_feed.h"

#include "model/load.h"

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
    if (chunk->header.last_ns >= feed->from_ns)
        trace_reader_decode(feed->model->reader, chunk, add_block, feed);
    else
        feed->skipped_chunks++;
}

static int latest_loss_first(const void *a, const void *b)
{
    const struct trace_incident *first = a, *second = b;
    return three_way(second->time_ns, first->time_ns) ?: three_way(second->thread, first->thread)
                                                     ?: three_way(second->kind, first->kind);
}

// Holds the stream back to before the first thing that must be done ahead of an event.
static void set_horizon(struct event_feed *feed)
{
    const struct model *model = feed->model;
    uint64_t before_ns = feed->has_ended ? UINT64_MAX : model->checkpoint_end_ns;
    if (has_chunks(feed))
        before_ns =
            minimum(model->event_chunks.items[feed->next_chunk].header.first_ns, UINT64_MAX - 1);
    // A loss comes after the events of its moment, the last of which may be what it counts from.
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
        pairs_activities && (model->is_live || event_store_has_activities(&model->events));
    event_stream_init(&feed->stream, &model->events, (struct id_limits){0});
    follow_model(feed);
}

void event_feed_deinit(struct event_feed *feed)
{
    event_stream_deinit(&feed->stream);
    activity_pairing_deinit(&feed->pairing);
    vector_deinit(&feed->losses);
    vector_deinit(&feed->duration_fields);
}

void event_feed_skip_to(struct event_feed *feed, uint64_t time_ns)
{
    // An activity may have started long before.
    feed->from_ns = feed->pairs_activities ? 0 : time_ns;
}

struct error *event_feed_receive(struct event_feed *feed, struct model *model, struct bytes more,
                                 const char *name)
{
    TRY(trace_reader_receive(model->reader, more, name));
    model_read_arrived(model);
    model_mend(model);
    if (has_chunks(feed) && !feed->loaded_events)
        feed->first_live_ns = model->event_chunks.items->header.first_ns;
    // They are gone once the reader receives more.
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
    if (event->type->opcode == OPCODE_START)
        feed->start = activity_start(&feed->pairing, &feed->end);
    else
        feed->start =
            activity_stop(&feed->pairing, &feed->end, &feed->stopped) ? &feed->stopped : NULL;
}
