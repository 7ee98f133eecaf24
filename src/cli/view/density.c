#include "cli/view/density.h"

#include "base/numbers.h"
#include "select/events.h"

#define STRIDE 64

uint64_t count_page_rows(const struct selection *selection)
{
    const struct model *model = selection->model;
    uint64_t rows = selection->samples.count + selection_count_events(selection);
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

// For rows that are known only by their number.
static void add_evenly(struct density *density, const struct selection *selection, uint64_t rows)
{
    const uint64_t steps = 1000;
    uint64_t to_ns = minimum(selection->model->duration_ns, selection->to_ns);
    uint64_t step_ns = (to_ns - minimum(selection->from_ns, to_ns)) / steps;
    for (uint64_t step = 1; step <= steps; step++)
        vector_push(density, {selection->from_ns + step * step_ns, rows / steps + 1});
}

void density_add(struct density *density, const struct selection *selection)
{
    const struct model *model = selection->model;
    for (size_t i = 0; i < selection->samples.count; i += STRIDE)
        vector_push(density, {model->samples.time_ns[selection->samples.items[i]], STRIDE});
    CLEANUP(selected_events_deinit) struct selected_events events;
    selected_events_init(&events, selection, NULL, 0);
    uint64_t count = 0;
    for (const struct stream_event *event; (event = selected_events_next_event(&events));)
        if (count++ % STRIDE == 0)
            vector_push(density, {event->context.time_ns, STRIDE});
    add_evenly(density, selection,
               model->interrupts.count + model->switches.count + model->counter_value_count +
                   model->pmc.intervals.count);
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
        rows += share * (double)point->rows;
    vector_for_each (point, density)
        if ((rows -= (double)point->rows) < 0)
            return point->time_ns;
    return 0;
}
