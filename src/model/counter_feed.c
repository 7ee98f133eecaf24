#include "model/counter_feed.h"

#include "base/progress.h"
#include "model/load.h"
#include "trace/counter_rows.h"

void counter_feed_deinit(struct counter_feed *feed)
{
    vector_deinit(&feed->chunk);
    progress_end();
}

// Rejects the same rows that the model's loader counts as damage.
static bool take_row(void *context, const union trace_row *any)
{
    struct counter_feed *feed = context;
    const struct trace_counter_value *row = &any->counter_value;
    if (row->time_ns < feed->last_ns || !row->counter ||
        row->counter >= feed->model->counters.count)
        return false;
    feed->last_ns = row->time_ns;
    if (feed->model->counters.items[row->counter])
        vector_push(&feed->chunk,
                    {row->time_ns, row->span_ns, counter_row_value(row), (uint32_t)row->counter,
                     (uint32_t)minimum(row->observations, (uint64_t)UINT32_MAX)});
    return true;
}

const struct counter_value *counter_feed_next(struct counter_feed *feed)
{
    while (feed->next == feed->chunk.count) {
        feed->next = feed->chunk.count = 0;
        if (!model_stream_chunk(feed->model, TRACE_COUNTER_VALUES, &feed->next_chunk, take_row,
                                feed))
            return NULL;
    }
    return &feed->chunk.items[feed->next++];
}
