#include "trace/event_feed.h"

#include "base/text.h"

static void note_time(struct event_feed *feed, uint64_t time_ns)
{
    feed->state.duration_ns = maximum(feed->state.duration_ns, time_ns);
}

static bool read_property(void *context, const union trace_row *row)
{
    struct event_feed *feed = context;
    if (text_equal(row->property.name, "start_unix_ns"))
        feed->start_unix_ns = strtoull(row->property.value, NULL, 10);
    return true;
}

static bool read_incident(void *context, const union trace_row *row)
{
    struct event_feed *feed = context;
    struct trace_incident incident = row->incident;
    incident.text = string_pool_intern(&feed->names.texts, incident.text);
    vector_push(&feed->incidents, incident);
    if (incident_loses_events(incident.kind) && incident.count)
        vector_push(&feed->losses, incident);
    return true;
}

static bool read_type(void *context, const union trace_row *row)
{
    struct event_feed *feed = context;
    uint64_t id = row->event_type.id;
    // Events of it may have been handed out already, so it stays as it is.
    if (feed->is_live && id < feed->store.types.count && feed->store.types.items[id].name)
        return true;
    return trace_reader_id_is_plausible(feed->reader, id) &&
           event_store_add_type(&feed->store, &row->event_type);
}

static bool read_block(void *context, const union trace_row *row)
{
    struct event_feed *feed = context;
    if (!event_block_makes_sense(&row->event_block))
        return false;
    feed->store.count += row->event_block.count;
    if (row->event_block.last_ns >= feed->from_ns)
        event_stream_add(&feed->stream, &row->event_block, feed->block_order++);
    return true;
}

static bool read_checkpoint(void *context, const union trace_row *row)
{
    struct event_feed *feed = context;
    feed->checkpoint_end_ns = maximum(feed->checkpoint_end_ns, row->checkpoint.time_ns + 1);
    note_time(feed, row->checkpoint.time_ns);
    return true;
}

static bool read_end(void *context, const union trace_row *row)
{
    struct event_feed *feed = context;
    feed->state.has_end = true;
    feed->state.end = row->end;
    note_time(feed, row->end.time_ns);
    return true;
}

static int latest_chunk_first(const void *a, const void *b)
{
    const struct trace_chunk *first = a, *second = b;
    return three_way(second->header.first_ns, first->header.first_ns)
               ?: three_way(second->offset, first->offset);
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
    uint64_t before_ns = feed->has_ended ? UINT64_MAX : feed->checkpoint_end_ns;
    if (feed->chunks.count)
        before_ns = minimum(vector_last(&feed->chunks)->header.first_ns, UINT64_MAX - 1);
    // A loss comes after the events of its moment, the last of which may be what it counts from.
    if (feed->losses.count && vector_last(&feed->losses)->time_ns < before_ns)
        before_ns = vector_last(&feed->losses)->time_ns + 1;
    feed->stream.before_ns = before_ns;
}

static void read_chunks(struct event_feed *feed)
{
    static trace_row_handler *const handlers[TRACE_TABLE_LIMIT] = {
        [TRACE_PROPERTIES] = read_property,    [TRACE_INCIDENTS] = read_incident,
        [TRACE_EVENT_TYPES] = read_type,       [TRACE_EVENT_BLOCKS] = read_block,
        [TRACE_CHECKPOINTS] = read_checkpoint, [TRACE_END] = read_end,
    };
    for (struct trace_chunk chunk; trace_reader_skim_chunk(feed->reader, &chunk);) {
        uint32_t table = chunk.header.table;
        if (table == TRACE_EVENT_BLOCKS || table == TRACE_SAMPLES)
            note_time(feed, chunk.header.last_ns);
        if (table == TRACE_EVENT_BLOCKS && !feed->is_live)
            vector_push(&feed->chunks, {chunk.header, NULL, chunk.offset});
        else if (event_names_handler(table))
            trace_reader_decode(feed->reader, &chunk, event_names_handler(table), &feed->names);
        else if (table < TRACE_TABLE_LIMIT && handlers[table])
            trace_reader_decode(feed->reader, &chunk, handlers[table], feed);
    }
    vector_sort(&feed->chunks, latest_chunk_first);
    vector_sort(&feed->losses, latest_loss_first);
    feed->stream.limits = (struct id_limits){feed->names.threads.count, feed->names.stacks.count};
    set_horizon(feed);
}

static void start(struct event_feed *feed, struct trace_reader *reader, bool is_live)
{
    *feed = (struct event_feed){reader, is_live, !is_live};
    event_names_init(&feed->names, reader);
    event_stream_init(&feed->stream, &feed->store, (struct id_limits){1, 1}, 0);
    read_chunks(feed);
}

void event_feed_init(struct event_feed *feed, struct trace_reader *reader)
{
    trace_reader_rewind(reader);
    start(feed, reader, false);
}

void event_feed_init_live(struct event_feed *feed)
{
    start(feed, trace_reader_create_live(), true);
}

void event_feed_deinit(struct event_feed *feed)
{
    event_stream_deinit(&feed->stream);
    event_store_deinit(&feed->store);
    event_names_deinit(&feed->names);
    vector_deinit(&feed->chunks);
    vector_deinit(&feed->incidents);
    vector_deinit(&feed->losses);
    trace_reader_destroyp(&feed->reader);
}

void event_feed_skip_to(struct event_feed *feed, uint64_t time_ns)
{
    feed->from_ns = time_ns;
}

struct error *event_feed_receive(struct event_feed *feed, struct bytes more, const char *name)
{
    feed->has_ended = !more.size;
    TRY(trace_reader_receive(feed->reader, more, name));
    read_chunks(feed);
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
           (feed->has_ended && !feed->chunks.count);
}

enum feed_step event_feed_advance(struct event_feed *feed)
{
    do {
        if (loss_is_due(feed)) {
            feed->loss = feed->losses.items[--feed->losses.count];
            if (feed->loss.thread >= feed->names.threads.count)
                feed->loss.thread = 0;
            set_horizon(feed);
            return FEED_LOSS;
        }
        if (!feed->chunks.count)
            return feed->has_ended ? FEED_END : FEED_WAITING;
        struct trace_chunk chunk = feed->chunks.items[--feed->chunks.count];
        feed->block_order = chunk.offset << 20;
        if (chunk.header.last_ns >= feed->from_ns)
            trace_reader_decode(feed->reader, &chunk, read_block, feed);
        else
            feed->skipped_chunks++;
        set_horizon(feed);
    } while (!(feed->event = event_stream_next(&feed->stream)));
    return FEED_EVENT;
}

struct trace_state event_feed_state(const struct event_feed *feed)
{
    struct trace_state state = feed->state;
    state.health = trace_reader_health(feed->reader);
    state.incidents = feed->incidents.items;
    state.incident_count = feed->incidents.count;
    return state;
}
