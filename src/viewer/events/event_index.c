#include "viewer/events/event_index.h"

#include "base/memory.h"
#include "viewer/viewed_trace.h"

// Restarting the feed costs about as much as decoding this many events.
#define MAX_EVENTS_PASSED BLOCK_MAX_EVENTS

static void resize(struct event_index *index, uint64_t count)
{
    index->time_ns = reallocate(index->time_ns, count, sizeof(*index->time_ns));
    index->duration_ns = reallocate(index->duration_ns, count, sizeof(*index->duration_ns));
    index->type = reallocate(index->type, count, sizeof(*index->type));
    index->thread = reallocate(index->thread, count, sizeof(*index->thread));
    index->cpu = reallocate(index->cpu, count, sizeof(*index->cpu));
}

static void add_unstopped(struct event_index *index, const struct activity_pairing *pairing,
                          struct id_vector *item_of_slot)
{
    vector_for_each (open, &pairing->slots)
        if (open->is_open)
            vector_push(&index->unstopped, *vector_slot(item_of_slot, open->start.slot));
    if (index->unstopped.count)
        resize(index, index->count + index->unstopped.count);
    uint64_t end_ns = viewed_end_ns(index->model) - 1;
    for (size_t i = 0; i < index->unstopped.count; i++) {
        size_t start = index->unstopped.items[i], row = index->count + i;
        index->time_ns[row] = maximum(end_ns, index->time_ns[start]);
        index->duration_ns[row] = index->time_ns[row] - index->time_ns[start];
        index->duration_ns[start] = NEVER_STOPPED;
        index->type[row] = index->type[start];
        index->thread[row] = index->thread[start];
        index->cpu[row] = index->cpu[start];
    }
}

struct event_index *event_index_create(const struct model *model)
{
    struct event_index *index = allocate(1, sizeof(*index));
    index->model = model;
    index->has_stacks = allocate(model->event_types.by_id.count + 1, sizeof(bool));
    resize(index, model->event_count + 1);
    AUTO_VECTOR struct id_vector item_of_slot = {0};
    CLEANUP(event_feed_deinit) struct event_feed feed;
    event_feed_init(&feed, model, true);
    uint32_t item = 0;
    for (enum feed_step step;
         item < model->event_count && (step = event_feed_next(&feed)) != FEED_END;) {
        if (step != FEED_EVENT)
            continue;
        const struct stream_event *event = feed.event;
        index->time_ns[item] = event->context.time_ns;
        index->type[item] = event->type_id;
        index->thread[item] = event->context.thread;
        index->cpu[item] = (uint16_t)event->context.cpu;
        index->has_stacks[event->type_id] |= event->context.stack != 0;
        if (!event_feed_duration(&feed, &index->duration_ns[item]))
            index->duration_ns[item] = NO_DURATION;
        if (event->type->opcode == OPCODE_START && feed.start)
            *vector_slot(&item_of_slot, feed.start->slot) = item;
        item++;
    }
    index->next = index->count = item;
    add_unstopped(index, &feed.pairing, &item_of_slot);
    return index;
}

void event_index_destroy(struct event_index *index)
{
    void *columns[] = {index->time_ns, index->duration_ns, index->type,
                       index->thread,  index->cpu,         index->has_stacks};
    for (size_t i = 0; i < ARRAY_COUNT(columns); i++)
        free(columns[i]);
    vector_deinit(&index->unstopped);
    event_feed_deinit(&index->feed);
    free(index);
}

uint32_t event_index_find(const struct event_index *index, uint64_t time_ns)
{
    uint32_t low = 0, high = index->count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (index->time_ns[middle] < time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const struct stream_event *event_index_fetch(struct event_index *index, uint32_t item)
{
    static const struct event_type damaged = {DAMAGED_NAME, DAMAGED_NAME};
    static const struct stream_event missing = {.type = &damaged};
    struct event_feed *feed = &index->feed;
    if (item + 1 == index->next && feed->event)
        return feed->event;
    // A feed can restart only at the first of several events with the same time.
    if (item < index->next || (item - index->next > MAX_EVENTS_PASSED &&
                               index->time_ns[index->next] < index->time_ns[item])) {
        event_feed_deinit(feed);
        event_feed_init(feed, index->model, false);
        event_feed_skip_to(feed, index->time_ns[item]);
        index->next = minimum(event_index_find(index, index->time_ns[item]), item);
    }
    for (enum feed_step step; (step = event_feed_next(feed)) != FEED_END;)
        if (step == FEED_EVENT && feed->event->context.time_ns >= feed->from_ns &&
            index->next++ == item)
            return feed->event;
    index->next = index->count;
    return &missing;
}
