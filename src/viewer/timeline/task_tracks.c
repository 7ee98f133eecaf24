// The tracks of each CPU, and of each thread.
#include "base/memory.h"
#include "viewer/timeline/tracks.h"

// With more threads than a screen holds, the busiest come first, and not the oldest.
#define MANY_THREADS 16

static struct lane_columns columns_of(const struct span_pieces *pieces)
{
    return (struct lane_columns){pieces->end_ns.items, pieces->length_ns.items,
                                 pieces->length_ns.items};
}

// By CPU, the running pieces; or by thread, a lane for each activity.
static void deal_pieces(struct tracks *tracks, bool by_cpu, struct lanes *ret)
{
    const struct span_pieces *pieces = &tracks->pieces;
    AUTO_FREE uint32_t *keys = allocate(pieces->span.count, sizeof(*keys));
    for (size_t i = 0; i < pieces->span.count; i++) {
        const struct span *span = &tracks->trace->spans.all.items[pieces->span.items[i]];
        bool is_on_cpu = span->activity == ACTIVITY_RUNNING && span->cpu < EVENT_NO_CPU;
        keys[i] = !by_cpu     ? ACTIVITY_COUNT * pieces->thread.items[i] + span->activity
                  : is_on_cpu ? span->cpu
                              : NO_LANE;
    }
    deal_into_lanes(keys, pieces->span.count, columns_of(pieces), &tracks->arena, ret);
}

// For each CPU, a lane of the hard interrupts, and then one of the soft.
static void deal_interrupts(struct tracks *tracks, struct lanes *ret)
{
    const struct model *model = tracks->model;
    size_t count = model->interrupts.count;
    uint64_t *end_ns = arena_allocate(&tracks->arena, count * sizeof(*end_ns));
    uint64_t *length_ns = arena_allocate(&tracks->arena, count * sizeof(*length_ns));
    AUTO_FREE uint32_t *keys = allocate(count, sizeof(*keys));
    for (size_t i = 0; i < count; i++) {
        const struct model_interrupt *run = &model->interrupts.items[i];
        length_ns[i] = run->self_ns;
        end_ns[i] = run->time_ns + run->self_ns;
        keys[i] = 2U * run->cpu + !handler_is_hard(&model->handlers.items[run->handler]);
    }
    deal_into_lanes(keys, count, (struct lane_columns){end_ns, length_ns, length_ns},
                    &tracks->arena, ret);
}

// Adds a track of `count` lanes of `all`, from `first`. Returns false instead if all are empty.
static bool add_track_of(struct tracks *tracks, const struct lanes *all, size_t first, size_t count,
                         struct track track)
{
    bool has_rows = false;
    for (size_t i = 0; i < count; i++)
        has_rows |= add_lane(tracks, all, first + i);
    if (has_rows)
        add_track(tracks, track);
    else
        tracks->lanes.count -= count;
    return has_rows;
}

void add_cpu_tracks(struct tracks *tracks)
{
    AUTO_VECTOR struct lanes samples = {0}, runs = {0}, interrupts = {0};
    deal_samples(tracks, true, &samples);
    deal_pieces(tracks, true, &runs);
    deal_interrupts(tracks, &interrupts);
    size_t pairs = maximum(samples.count, interrupts.count);
    for (uint32_t cpu = 0; cpu < runs.count || 2 * (size_t)cpu < pairs; cpu++) {
        const struct {
            const struct lanes *lanes;
            size_t first, count;
            struct track track;
        } kinds[] = {
            {&samples, 2 * (size_t)cpu, 2, {"CPUs", "samples", PLOT_LOAD}},
            {&runs, cpu, 1, {"CPUs", "threads", PLOT_SLICES, ITEMS_SPANS}},
            {&interrupts, 2 * (size_t)cpu, 1, {"CPUs", "interrupts", PLOT_SLICES, ITEMS_RUNS}},
            {&interrupts, 2 * (size_t)cpu + 1, 1, {"CPUs", "softirqs", PLOT_SLICES, ITEMS_RUNS}},
        };
        bool is_detail = false;
        for (size_t i = 0; i < ARRAY_COUNT(kinds); i++) {
            struct track track = kinds[i].track;
            track.is_detail = is_detail;
            track.has_cpu = true;
            track.cpu = cpu;
            track.label = is_detail ? track.style : arena_format(&tracks->arena, "CPU %u", cpu);
            track.note = is_detail ? NULL : track.style;
            is_detail |=
                add_track_of(tracks, kinds[i].lanes, kinds[i].first, kinds[i].count, track);
        }
    }
}

struct ranked_thread {
    uint32_t thread, pid;
    uint64_t load, process_load; // CPU time, or failing that, events.
    bool is_among_many;
};

struct ranked_threads VECTOR_OF(struct ranked_thread);

static uint64_t weight_of(const struct lanes *all, size_t key)
{
    const struct lane *lane = key < all->count ? &all->items[key] : &(struct lane){0};
    uint64_t weight = 0;
    for (uint32_t i = 0; i < lane->count; i++)
        weight += lane->columns.weight[lane->rows[i]] ?: 1;
    return weight;
}

static int busiest_first(const void *left, const void *right)
{
    const struct ranked_thread *a = left, *b = right;
    return three_way(b->process_load, a->process_load) ?: three_way(a->pid, b->pid)
               ?: (a->is_among_many ? three_way(b->load, a->load) : 0)
               ?: three_way(a->thread, b->thread);
}

// Ranks the threads that have anything to draw.
static void rank_threads(const struct tracks *tracks, const struct lanes *samples,
                         const struct lanes *states, struct ranked_threads *ret)
{
    CLEANUP(id_map_deinit) struct id_map numbers = {0};
    AUTO_VECTOR VECTOR(struct weight) processes = {0};
    for (uint32_t id = 0; id < tracks->model->threads.count; id++) {
        size_t first = (size_t)ACTIVITY_COUNT * id;
        uint64_t load = count_thread_events(tracks, id) + weight_of(samples, 2 * (size_t)id) +
                        weight_of(samples, 2 * (size_t)id + 1) +
                        weight_of(states, first + ACTIVITY_RUNNING) +
                        (weight_of(states, first + ACTIVITY_READY) ||
                         weight_of(states, first + ACTIVITY_BLOCKED));
        uint32_t pid = model_thread_names(tracks->model, id).pid;
        if (!load)
            continue;
        vector_push(ret, {id, pid, load});
        weight_add(vector_slot(&processes, id_map_number(&numbers, pid, 0)),
                   (struct weight){1, 1, pid ? load : 0});
    }
    vector_for_each (ranked, ret) {
        struct weight process = *vector_slot(&processes, id_map_get(&numbers, ranked->pid, 0));
        ranked->process_load = process.value;
        ranked->is_among_many = process.rows > MANY_THREADS;
    }
    vector_sort(ret, busiest_first);
}

void add_thread_tracks(struct tracks *tracks)
{
    AUTO_VECTOR struct lanes samples = {0}, states = {0};
    AUTO_VECTOR struct ranked_threads threads = {0};
    deal_samples(tracks, false, &samples);
    deal_pieces(tracks, false, &states);
    rank_threads(tracks, &samples, &states, &threads);
    vector_for_each (ranked, &threads) {
        size_t id = ranked->thread;
        struct track track = {NULL,        "states",           PLOT_STATES,
                              ITEMS_SPANS, .has_thread = true, .thread = ranked->thread};
        track.is_detail = add_track_of(tracks, &states, ACTIVITY_COUNT * id, ACTIVITY_COUNT, track);
        track.label = track.style = "samples";
        track.plot = PLOT_LOAD;
        track.items = ITEMS_NONE;
        if (!add_track_of(tracks, &samples, 2 * id, 2, track) && !track.is_detail) {
            track.plot = PLOT_NOTHING;
            add_track(tracks, track);
        }
        add_thread_event_tracks(tracks, ranked->thread);
    }
}
