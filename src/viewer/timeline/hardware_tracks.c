// Graphs of counters that were read on events, and of the ratios of those or of sampled sources.
#include "analysis/pmu_ratios.h"
#include "base/memory.h"
#include "viewer/timeline/tracks.h"

#define SECTION "Hardware counters"

static struct track ratio_track(const struct pmu_ratio *ratio, const char *note)
{
    return (struct track){SECTION,
                          ratio->is_percent ? "percent" : "ratio",
                          PLOT_QUOTIENT,
                          .label = ratio->name,
                          note,
                          ratio->description,
                          .scale = ratio->scale};
}

static void add_sampled_ratios(struct tracks *tracks)
{
    const struct model *model = tracks->model;
    const struct model_samples *samples = &model->samples;
    AUTO_VECTOR struct text_vector names = {0};
    AUTO_VECTOR struct pmu_ratios ratios = {0};
    vector_for_each (source, &model->sources)
        vector_push(&names,
                    source->name && !(source->flags & SOURCE_NOT_COUNTED) ? source->name : "");
    pmu_find_ratios(names.items, names.count, &tracks->arena, &ratios);
    if (!ratios.count)
        return;
    AUTO_FREE uint32_t *keys = allocate(samples->count, sizeof(*keys));
    for (size_t i = 0; i < samples->count; i++)
        keys[i] = samples->mode[i] <= MODE_KERNEL ? samples->source[i] : NO_LANE;
    AUTO_VECTOR struct lanes lanes = {0};
    deal_into_lanes(keys, samples->count,
                    (struct lane_columns){samples->time_ns, NULL, samples->period}, &tracks->arena,
                    &lanes);
    vector_for_each (ratio, &ratios) {
        add_lane(tracks, &lanes, ratio->numerator);
        add_lane(tracks, &lanes, ratio->denominator);
        add_track(tracks, ratio_track(ratio, "by the samples"));
    }
}

struct intervals {
    struct lane_columns times;
    VECTOR(uint64_t *) counts; // By source, and then by interval.
};

static void read_intervals(struct tracks *tracks, struct intervals *ret, struct lanes *ret_cpus)
{
    const struct model_pmc *pmc = &tracks->model->pmc;
    size_t count = pmc->intervals.count, size = count * sizeof(uint64_t);
    uint64_t *end_ns = arena_allocate(&tracks->arena, size);
    uint64_t *length_ns = arena_allocate(&tracks->arena, size);
    for (size_t source = 0; source < pmc->sources.count; source++)
        vector_push(&ret->counts, arena_allocate(&tracks->arena, size));
    AUTO_FREE uint32_t *keys = allocate(count, sizeof(*keys));
    for (size_t i = 0; i < count; i++) {
        const struct pmc_interval *interval = &pmc->intervals.items[i];
        end_ns[i] = interval->end_ns;
        length_ns[i] = interval->end_ns - interval->start_ns;
        keys[i] = interval->kind == PMC_EXACT ? interval->cpu : NO_LANE;
        for (size_t source = 0; source < ret->counts.count; source++)
            ret->counts.items[source][i] = interval->counts[source];
    }
    ret->times = (struct lane_columns){end_ns, length_ns, length_ns};
    deal_into_lanes(keys, count, ret->times, &tracks->arena, ret_cpus);
}

// Appends two lanes with those weights, over the intervals of a CPU that have both. A count is
// spread evenly over its interval.
static void add_lane_pair(struct tracks *tracks, struct lane cpu, const uint64_t *first,
                          const uint64_t *second)
{
    struct lane both = {arena_allocate(&tracks->arena, cpu.count * sizeof(uint32_t)), 0,
                        cpu.columns};
    for (uint32_t i = 0; i < cpu.count; i++)
        if (first[cpu.rows[i]] != PMC_NOT_COUNTED && second[cpu.rows[i]] != PMC_NOT_COUNTED)
            both.rows[both.count++] = cpu.rows[i];
    both.columns.weight = first;
    vector_push(&tracks->lanes, both);
    both.columns.weight = second;
    vector_push(&tracks->lanes, both);
}

void add_hardware_tracks(struct tracks *tracks)
{
    add_sampled_ratios(tracks);
    const struct model_pmc *pmc = &tracks->model->pmc;
    AUTO_VECTOR struct text_vector names = {0};
    AUTO_VECTOR struct pmu_ratios ratios = {0};
    vector_for_each (source, &pmc->sources)
        vector_push(&names, source->name);
    pmu_find_ratios(names.items, names.count, &tracks->arena, &ratios);
    struct intervals intervals = {0};
    AUTO_VECTOR struct lanes cpus = {0};
    read_intervals(tracks, &intervals, &cpus);
    uint64_t **counts = intervals.counts.items;
    for (size_t cpu = 0; counts && cpu < cpus.count; cpu++) {
        if (!cpus.items[cpu].count)
            continue;
        const char *note = arena_format(&tracks->arena, "CPU %zu", cpu);
        vector_for_each (ratio, &ratios) {
            add_lane_pair(tracks, cpus.items[cpu], counts[ratio->numerator],
                          counts[ratio->denominator]);
            add_track(tracks, ratio_track(ratio, note));
        }
        for (size_t i = 0; i < intervals.counts.count; i++) {
            const struct pmc_source *source = &pmc->sources.items[i];
            add_lane_pair(tracks, cpus.items[cpu], counts[i], intervals.times.length_ns);
            add_track(tracks,
                      (struct track){SECTION, text_equal(source->unit, "ns") ? "clock" : "rate",
                                     PLOT_RATE, .label = source->name, note});
        }
    }
    vector_deinit(&intervals.counts);
}
