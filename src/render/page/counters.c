// The tables `counters` and `counterValues`.
#include "analysis/counters/frame.h"
#include "render/page/parts.h"

void write_counters(struct page_writer *writer)
{
    struct page_table *table = writer_add_table(writer, "counters", "path");
    vector_for_each (path, &writer->model->counters)
        page_put_row(table, writer_text(writer, *path));

    table =
        writer_add_table(writer, "counterValues", "time span counter valueLow valueHigh weight");
    CLEANUP(counter_feed_deinit) struct counter_feed feed = {writer->model};
    for (const struct counter_value *row; (row = counter_feed_next(&feed));) {
        uint64_t bits;
        memcpy(&bits, &row->value, sizeof(bits));
        page_put_row(table, row->time_ns, row->span_ns, row->counter, LOW_AND_HIGH(bits),
                     (uint64_t)counter_weight(row->observations, row->span_ns));
    }
}
