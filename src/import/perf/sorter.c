#include "import/perf/sorter.h"

#include <linux/perf_event.h>

#include "base/numbers.h"

// Old files have no round marks. Past this limit, the older half is released anyway.
#define MAX_PENDING_SIZE (256 * MIB)

void perf_sorter_deinit(struct perf_sorter *sorter)
{
    vector_deinit(&sorter->pending);
    vector_deinit(&sorter->bodies);
}

static int compare_times(const void *left, const void *right)
{
    const struct pending_record *a = left, *b = right;
    return three_way(a->time, b->time) ?: three_way(a->sequence, b->sequence);
}

static int compare_sequence(const void *left, const void *right)
{
    const struct pending_record *a = left, *b = right;
    return three_way(a->sequence, b->sequence);
}

static void drop_those_gone(struct perf_sorter *sorter)
{
    if (!sorter->ready)
        return;
    sorter->pending.count -= sorter->ready;
    memmove(sorter->pending.items, sorter->pending.items + sorter->ready,
            sorter->pending.count * sizeof(*sorter->pending.items));
    vector_sort(&sorter->pending, compare_sequence);
    sorter->bodies.count = sorter->next = sorter->ready = 0;
    vector_for_each (record, &sorter->pending) {
        memmove(sorter->bodies.items + sorter->bodies.count, sorter->bodies.items + record->start,
                record->size);
        record->start = sorter->bodies.count;
        sorter->bodies.count += record->size;
    }
}

static struct error *hold(struct perf_sorter *sorter, const struct perf_record *record)
{
    struct perf_origin origin;
    if (!perf_parse_origin(&sorter->file->description, record, &origin))
        return perf_malformed(record->offset,
                              origin.event == SIZE_MAX
                                  ? "a sample is of an event that the file does not describe"
                                  : "a record is too short for the fields of its event");
    // What perf makes up to describe running processes has time 0, or sometimes all ones.
    uint64_t time = origin.time == UINT64_MAX ? 0 : origin.time;
    // simpleperf dates a mapping of JIT code by its compilation, which can be days ago. With that
    // time it would sort before its process, and be overwritten by mappings that it should
    // overwrite.
    bool is_mapping = record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2;
    if (is_mapping && sorter->file->description.simpleperf.is_recorder &&
        time + NS_PER_SECOND < sorter->latest)
        time = sorter->latest;
    if (perf_time_is_real(time))
        sorter->latest = maximum(sorter->latest, time);
    vector_push(&sorter->pending, {time, sorter->sequence++, record->type, record->misc,
                                   record->offset, sorter->bodies.count, record->body.size});
    vector_reserve(&sorter->bodies, 1);
    buffer_append(&sorter->bodies, record->body.data, record->body.size);
    return NULL;
}

static bool is_overfull(const struct perf_sorter *sorter)
{
    return sorter->bodies.count + sorter->pending.count * sizeof(struct pending_record) >
           MAX_PENDING_SIZE;
}

static struct error *read_round(struct perf_sorter *sorter)
{
    drop_those_gone(sorter);
    struct perf_record record;
    do {
        TRY(perf_file_next(sorter->file, &record));
        if (record.type && record.type != PERF_RECORD_FINISHED_ROUND)
            TRY(hold(sorter, &record));
    } while (record.type && record.type != PERF_RECORD_FINISHED_ROUND && !is_overfull(sorter));

    sorter->ended = !record.type;
    vector_sort(&sorter->pending, compare_times);
    if (record.type == PERF_RECORD_FINISHED_ROUND) {
        sorter->ready = vector_upper_bound(&sorter->pending, time, sorter->latest_at_last_mark);
        sorter->latest_at_last_mark = sorter->latest;
    } else {
        sorter->ready = sorter->ended ? sorter->pending.count : sorter->pending.count / 2;
    }
    return NULL;
}

struct error *perf_sorter_next(struct perf_sorter *sorter, struct perf_record *ret)
{
    while (sorter->next == sorter->ready && !sorter->ended)
        TRY(read_round(sorter));
    *ret = (struct perf_record){0};
    if (sorter->next < sorter->ready) {
        const struct pending_record *record = &sorter->pending.items[sorter->next++];
        *ret = (struct perf_record){record->type,
                                    record->misc,
                                    {sorter->bodies.items + record->start, record->size},
                                    record->offset};
    }
    return NULL;
}
