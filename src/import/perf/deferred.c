#include "import/perf/deferred.h"

// A thread may sleep in the kernel for hours, or exit there. Past this limit, the older half of the
// queue is written anyway.
#define MAX_QUEUED_SAMPLES (1 << 19)

void sample_queue_deinit(struct sample_queue *queue)
{
    vector_for_each (sample, &queue->samples)
        vector_deinit(&sample->chain);
    vector_deinit(&queue->samples);
    id_map_deinit(&queue->latest_by_cookie);
}

static void write_sample(struct sample_queue *queue, struct queued_sample *sample)
{
    if (sample->shares_stack) {
        sample->row.stack = queue->last_written.stack;
        sample->row.ending = queue->last_written.ending;
    }
    queue->last_written = sample->row;
    trace_write(queue->writer, TRACE_SAMPLES, &sample->row);
    queue->abandoned_count += sample->is_waiting;
    queue->waiting_count -= sample->is_waiting;
    vector_deinit(&sample->chain);
}

static void link_sample(struct sample_queue *queue, size_t index)
{
    struct queued_sample *sample = &queue->samples.items[index];
    if (!sample->is_waiting)
        return;
    uint32_t *latest = id_map_slot(&queue->latest_by_cookie, 0, sample->cookie);
    sample->earlier = *latest;
    *latest = (uint32_t)index + 1;
}

static void write_oldest(struct sample_queue *queue, size_t count)
{
    if (!count)
        return;
    for (size_t i = 0; i < count; i++)
        write_sample(queue, &queue->samples.items[i]);
    queue->samples.count -= count;
    memmove(queue->samples.items, queue->samples.items + count,
            queue->samples.count * sizeof(*queue->samples.items));
    id_map_deinit(&queue->latest_by_cookie);
    queue->latest_by_cookie = (struct id_map){0};
    for (size_t i = 0; i < queue->samples.count; i++)
        link_sample(queue, i);
}

void sample_queue_flush(struct sample_queue *queue)
{
    write_oldest(queue, queue->samples.count);
}

void sample_queue_add(struct sample_queue *queue, struct queued_sample sample)
{
    if (!queue->waiting_count)
        sample_queue_flush(queue);
    else if (queue->samples.count == MAX_QUEUED_SAMPLES)
        write_oldest(queue, MAX_QUEUED_SAMPLES / 2);
    if (!sample.is_waiting && !queue->samples.count) {
        write_sample(queue, &sample);
        return;
    }
    queue->waiting_count += sample.is_waiting;
    vector_push(&queue->samples, sample);
    link_sample(queue, queue->samples.count - 1);
}

struct queued_sample *sample_queue_next_waiting(struct sample_queue *queue, uint64_t cookie)
{
    uint32_t number = id_map_get(&queue->latest_by_cookie, 0, cookie);
    struct queued_sample *sample = number ? &queue->samples.items[number - 1] : NULL;
    if (!sample || !sample->is_waiting)
        return NULL;
    // The last match stays in the map, but is no longer waiting, which ends the iteration.
    *id_map_slot(&queue->latest_by_cookie, 0, cookie) = sample->earlier ?: number;
    sample->is_waiting = false;
    queue->waiting_count--;
    return sample;
}
