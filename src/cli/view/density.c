#include "cli/view/density.h"

#include "base/numbers.h"
#include "select/events.h"

#define STRIDE 64
#define STEPS_PER_CHUNK 32
#define STEPS_PER_TRACE 1000

// Counts all rows but samples and events.
static uint64_t count_other_rows(const struct selection *selection)
{
    const struct model *model = selection->model;
    uint64_t rows = 0;
    vector_for_each (run, &model->interrupts)
        rows += selection_has_on_cpu(selection, run->cpu, run->time_ns);
    vector_for_each (step, &model->switches)
        rows += selection_has_on_cpu(selection, step->cpu, step->time_ns);
    CLEANUP(counter_feed_deinit) struct counter_feed feed = {model};
    while (selection_next_counter_value(selection, &feed))
        rows++;
    vector_for_each (interval, &model->pmc.intervals)
        rows += selection_has_on_cpu(selection, interval->cpu, interval->start_ns);
    return rows;
}

// For rows that are known only by their number and the span that they lie in.
static void add_evenly(struct density *density, const struct selection *selection,
                       uint64_t first_ns, uint64_t last_ns, double rows, unsigned steps)
{
    double step_ns = (double)(last_ns - minimum(first_ns, last_ns)) / steps;
    for (unsigned step = 0; step < steps; step++) {
        uint64_t time_ns = first_ns + (uint64_t)(step * step_ns);
        if (selection_has_time(selection, time_ns))
            vector_push(density, {time_ns, rows / steps});
    }
}

// The sizes of the chunks stand for their events, as reading those would take seconds.
static void add_events(struct density *density, const struct selection *selection, uint64_t events)
{
    size_t first = density->count;
    vector_for_each (chunk, &selection->model->event_chunks)
        add_evenly(density, selection, chunk->header.first_ns, chunk->header.last_ns,
                   chunk->header.payload_size, STEPS_PER_CHUNK);
    double bytes = 0;
    for (size_t i = first; i < density->count; i++)
        bytes += density->items[i].rows;
    for (size_t i = first; bytes > 0 && i < density->count; i++)
        density->items[i].rows *= (double)events / bytes;
}

uint64_t density_add(struct density *density, const struct selection *selection)
{
    const struct model *model = selection->model;
    for (size_t i = 0; i < selection->samples.count; i += STRIDE)
        vector_push(density, {model->samples.time_ns[selection->samples.items[i]], STRIDE});
    uint64_t events = selection_count_events(selection), others = count_other_rows(selection);
    add_events(density, selection, events);
    add_evenly(density, selection, selection->from_ns,
               minimum(model->duration_ns, selection->to_ns), (double)others, STEPS_PER_TRACE);
    return selection->samples.count + events + others;
}

static int compare_times(const void *left, const void *right)
{
    const struct density_point *a = left, *b = right;
    return three_way(a->time_ns, b->time_ns);
}

uint64_t density_time_of_share(struct density *density, double share)
{
    vector_sort(density, compare_times);
    double rows = 0;
    vector_for_each (point, density)
        rows += share * point->rows;
    vector_for_each (point, density)
        if ((rows -= point->rows) < 0)
            return point->time_ns;
    return 0;
}
