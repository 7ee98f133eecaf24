#include "model/span_feed.h"

#include "model/load.h"

void span_feed_deinit(struct span_feed *feed)
{
    vector_deinit(&feed->chunk);
}

static const char *keep(struct span_feed *feed, const char *text)
{
    return *text ? string_pool_intern(feed->texts, text) : NULL;
}

static bool take_row(void *context, const union trace_row *any)
{
    struct span_feed *feed = context;
    const struct model *model = feed->model;
    const struct trace_span *row = &any->span;
    if (row->activity >= ACTIVITY_COUNT || row->ending >= STACK_ENDING_LIMIT ||
        row->cpu > EVENT_NO_CPU || row->thread >= model->threads.count ||
        row->stack >= model->stacks.count || row->time_ns + row->span_ns < row->time_ns)
        return false;
    bool hides_waker =
        model->mask && event_mask_hides_waker(model->mask, event_text(row->waker), row->waker_tid);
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
        .waker = keep(feed, hides_waker ? OTHER_NAME : row->waker),
        .waker_kind = keep(feed, row->waker_kind),
        .waker_tid = hides_waker ? 0 : (uint32_t)row->waker_tid,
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
