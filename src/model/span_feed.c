#include "model/span_feed.h"

#include "model/load.h"

void span_feed_deinit(struct span_feed *feed)
{
    wait_objects_deinit(&feed->objects);
    vector_deinit(&feed->chunk);
}

static const char *keep(struct span_feed *feed, const char *text)
{
    return *text ? string_pool_intern(feed->objects.texts, text) : NULL;
}

static bool take_row(void *context, const union trace_row *any)
{
    struct span_feed *feed = context;
    const struct model *model = feed->model;
    const struct trace_span *row = &any->span;
    if (row->activity >= ACTIVITY_COUNT || row->ending >= STACK_ENDING_LIMIT ||
        row->cpu > EVENT_NO_CPU || row->thread >= model->threads.count ||
        maximum(row->stack, row->waker_stack) >= model->stacks.count ||
        row->time_ns + row->span_ns < row->time_ns)
        return false;
    struct event_value waker[] = {event_text(row->waker), event_text(row->waker_kind),
                                  event_number(row->waker_tid)};
    struct event_value object[] = {event_text(row->object_kind), event_text(row->object_name),
                                   event_number(row->object_address), event_number(row->object_id)};
    bool hides_stack = model->mask && event_mask_apply_to_waker(model->mask, waker);
    if (model->mask)
        event_mask_apply_to_object(model->mask, object);
    struct span span = {
        .thread = (uint32_t)row->thread,
        .activity = (enum thread_activity)row->activity,
        .start_ns = row->time_ns,
        .end_ns = row->time_ns + row->span_ns,
        .cpu = (uint32_t)row->cpu,
        .preempted = row->preempted,
        .stack = (uint32_t)row->stack,
        .ending = (uint32_t)row->ending,
        .state = keep(feed, row->state),
        .kernel_function = keep(feed, row->kernel_function),
        .waker = keep(feed, (const char *)waker[0].data),
        .waker_kind = keep(feed, row->waker_kind),
        .waker_tid = (uint32_t)waker[2].number,
        .waker_stack = hides_stack ? 0 : (uint32_t)row->waker_stack,
        .object = wait_objects_keep(&feed->objects, object),
    };
    vector_push(&feed->chunk, span);
    return true;
}

const struct span *span_feed_next(struct span_feed *feed)
{
    while (feed->next == feed->chunk.count) {
        feed->next = feed->chunk.count = 0;
        if (!model_stream_chunk(feed->model, TRACE_SPANS, &feed->next_chunk, take_row, feed))
            return NULL;
    }
    return &feed->chunk.items[feed->next++];
}
