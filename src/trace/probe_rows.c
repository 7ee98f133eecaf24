#include "trace/probe_rows.h"

#include "base/numbers.h"

void probe_row_set_record(struct trace_probe *row, const struct kt_probe_record *record,
                          struct buffer *storage)
{
    storage->count = 0;
    for (unsigned i = 0, last = 0; i < KT_PROBE_BUCKETS; i++) {
        if (!record->buckets[i])
            continue;
        buffer_append_varint(storage, i - last);
        buffer_append_varint(storage, record->buckets[i]);
        last = i;
    }
    row->total = record->total;
    row->minimum = storage->count ? ~record->inverted_minimum : 0;
    row->maximum = record->maximum;
    row->buckets = buffer_bytes(storage);
}

uint64_t probe_row_add_to(const struct trace_probe *row, struct kt_probe_record *sum)
{
    uint64_t passes = 0, bucket = 0;
    for (struct cursor cursor = cursor_over(row->buckets); cursor.left;) {
        bucket += cursor_varint(&cursor);
        uint64_t count = cursor_varint(&cursor);
        if (bucket >= KT_PROBE_BUCKETS)
            break;
        sum->buckets[bucket] += count;
        passes += count;
    }
    if (!passes)
        return 0;
    sum->total += row->total;
    sum->inverted_minimum = maximum(sum->inverted_minimum, ~row->minimum);
    sum->maximum = maximum(sum->maximum, row->maximum);
    return passes;
}

struct trace_probe probe_row_copy(const struct trace_probe *row, struct arena *arena)
{
    struct trace_probe copy = *row;
    const char **texts[] = {&copy.owner, &copy.thread, &copy.name, &copy.description, &copy.binary};
    for (size_t i = 0; i < ARRAY_COUNT(texts); i++)
        *texts[i] = **texts[i] ? arena_copy_text(arena, *texts[i]) : "";
    if (row->buckets.size)
        copy.buckets.data = arena_copy(arena, row->buckets.data, row->buckets.size);
    return copy;
}
