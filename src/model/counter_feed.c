#include "model/counter_feed.h"

#include "trace/counter_rows.h"

void counter_feed_deinit(struct counter_feed *feed)
{
    vector_deinit(&feed->chunk);
}

struct model_counter_value counter_value_of_row(const struct trace_counter_value *row)
{
    return (struct model_counter_value){row->time_ns, row->span_ns, counter_row_value(row),
                                        (uint32_t)row->counter,
                                        (uint32_t)minimum(row->observations, (uint64_t)UINT32_MAX)};
}

// Refuses the rows that the model counted as damage.
static bool take_row(void *context, const union trace_row *any)
{
    struct counter_feed *feed = context;
    const struct trace_counter_value *row = &any->counter_value;
    if (row->time_ns < feed->last_ns || !row->counter ||
        row->counter >= feed->model->counters.count)
        return false;
    feed->last_ns = row->time_ns;
    vector_push(&feed->chunk, counter_value_of_row(row));
    return true;
}

const struct model_counter_value *counter_feed_peek(struct counter_feed *feed)
{
    const struct model *model = feed->model;
    if (!feed->reader)
        return feed->next < model->counter_values.count ? &model->counter_values.items[feed->next]
                                                        : NULL;
    if (!feed->has_begun)
        trace_reader_rewind(feed->reader);
    feed->has_begun = true;
    for (struct trace_chunk chunk; feed->next == feed->chunk.count;) {
        if (!trace_reader_skim_chunk(feed->reader, &chunk))
            return NULL;
        feed->next = feed->chunk.count = 0;
        if (chunk.header.table == TRACE_COUNTER_VALUES)
            trace_reader_decode(feed->reader, &chunk, take_row, feed);
    }
    return &feed->chunk.items[feed->next];
}
