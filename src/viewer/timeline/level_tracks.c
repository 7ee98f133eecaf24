// Graphs of performance counters, and of probes' passes.
#include <kerntide/detail/probe_record.h>

#include "analysis/counters/replay.h"
#include "base/memory.h"
#include "base/radix_sort.h"
#include "viewer/timeline/tracks.h"

#define PROBE_INTERVAL_NS (500 * NS_PER_MS)

struct levels {
    uint64_t *end_ns, *length_ns;
    double *values;
    uint32_t *keys;
};

static struct levels levels_create(struct tracks *tracks, size_t count)
{
    struct arena *arena = &tracks->arena;
    return (struct levels){arena_allocate(arena, count * sizeof(uint64_t)),
                           arena_allocate(arena, count * sizeof(uint64_t)),
                           arena_allocate(arena, count * sizeof(double)),
                           arena_allocate(arena, count * sizeof(uint32_t))};
}

// A log does not say how long a value held, so it is drawn half way to the readings on each side.
// Where the log paused, it gets no more than one step.
static void widen_reading(const struct model *model, size_t *reading, uint64_t step_ns,
                          uint64_t *end_ns, uint64_t *ret_length_ns)
{
    const uint64_t *times_ns = model->counter_times.items, time_ns = *end_ns;
    size_t count = model->counter_times.count;
    while (*reading + 1 < count && times_ns[*reading] < time_ns)
        ++*reading;
    uint64_t before_ns = *reading ? time_ns - minimum(time_ns, times_ns[*reading - 1]) : step_ns;
    uint64_t after_ns = *reading + 1 < count ? times_ns[*reading + 1] - time_ns : step_ns;
    before_ns = before_ns > 4 * step_ns ? step_ns : before_ns;
    after_ns = after_ns > 4 * step_ns ? step_ns : after_ns;
    *end_ns += after_ns / 2;
    *ret_length_ns = after_ns / 2 + (before_ns + 1) / 2;
}

void add_counter_tracks(struct tracks *tracks)
{
    const struct model *model = tracks->model;
    struct levels levels = levels_create(tracks, (size_t)model->counter_value_count);
    uint64_t step_ns = counters_usual_step_ns(model) ?: model->duration_ns + 2;
    size_t count = 0, reading = 0;
    CLEANUP(counter_feed_deinit) struct counter_feed feed = {model};
    for (const struct counter_value *value;
         count < model->counter_value_count && (value = counter_feed_next(&feed)); count++) {
        levels.end_ns[count] = value->time_ns;
        levels.length_ns[count] = value->span_ns;
        levels.values[count] = value->value;
        levels.keys[count] = value->counter;
        if (!value->span_ns)
            widen_reading(model, &reading, step_ns, &levels.end_ns[count],
                          &levels.length_ns[count]);
    }
    AUTO_VECTOR struct lanes lanes = {0};
    deal_into_lanes(levels.keys, count, (struct lane_columns){levels.end_ns, levels.length_ns},
                    &tracks->arena, &lanes);
    for (size_t id = 0; id < lanes.count && id < model->counters.count; id++) {
        const char *path = model->counters.items[id];
        if (!path || !lanes.items[id].count)
            continue;
        const char *last = strrchr(path, '\\');
        int object_size = last && last > path ? (int)(last - path) - 1 : 0;
        add_lane(tracks, &lanes, id);
        add_track(tracks,
                  (struct track){"Counters", "counter", PLOT_LEVEL, .label = last ? last + 1 : path,
                                 arena_format(&tracks->arena, "%.*s", object_size, path + !!last),
                                 path, .values = levels.values});
    }
}

// Each reading covers the time since the round of readings before it.
static void find_probe_lengths(struct levels levels, size_t count)
{
    AUTO_FREE uint32_t *order = allocate(count, sizeof(*order));
    AUTO_FREE uint64_t *times_ns = allocate(count, sizeof(*times_ns));
    for (uint32_t i = 0; i < count; i++)
        times_ns[order[i] = i] = levels.end_ns[i];
    radix_sort(order, times_ns, count);
    for (size_t i = 0, earlier = 0; i < count; i++) {
        while (times_ns[earlier] + PROBE_INTERVAL_NS / 5 < times_ns[i])
            earlier++;
        uint64_t since_ns = times_ns[i] - (earlier ? times_ns[earlier - 1] : 0);
        levels.length_ns[order[i]] = minimum(since_ns, 2 * PROBE_INTERVAL_NS);
    }
}

// Adds a track for each probe, of its average pass in ticks.
void add_probe_tracks(struct tracks *tracks)
{
    const struct model *model = tracks->model;
    struct levels levels = levels_create(tracks, model->probes.count);
    CLEANUP(string_pool_deinit) struct string_pool probes = {0};
    AUTO_VECTOR struct text_vector labels = {0};
    for (size_t i = 0; i < model->probes.count; i++) {
        const struct trace_probe *row = &model->probes.items[i];
        struct kt_probe_record record = {0};
        uint64_t passes = probe_row_add_to(row, &record);
        uint64_t ticks = kt_less_(record.total, kt_cost_of_passes_(row->own_cost, passes));
        AUTO_FREE char *name = text_format("%s\n%s", row->name, probe_row_module(row) ?: "");
        levels.end_ns[i] = row->time_ns;
        levels.values[i] = (double)ticks / (double)(passes ?: 1);
        levels.keys[i] = passes ? string_pool_id(&probes, name) - 1 : NO_LANE;
        if (passes)
            *vector_slot(&labels, levels.keys[i]) = row->name;
    }
    find_probe_lengths(levels, model->probes.count);
    AUTO_VECTOR struct lanes lanes = {0};
    deal_into_lanes(levels.keys, model->probes.count,
                    (struct lane_columns){levels.end_ns, levels.length_ns}, &tracks->arena, &lanes);
    for (size_t i = 0; i < labels.count; i++) {
        add_lane(tracks, &lanes, i);
        add_track(tracks, (struct track){"Probes", "pass", PLOT_LEVEL, .label = labels.items[i],
                                         "average pass", .values = levels.values});
    }
}
