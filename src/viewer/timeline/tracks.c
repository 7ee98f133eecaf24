#include "viewer/timeline/tracks.h"

#include "base/memory.h"
#include "select/lookup.h"
#include "viewer/questions.h"

static void tracks_destroy(void *value)
{
    struct tracks *tracks = value;
    vector_deinit(&tracks->all);
    vector_deinit(&tracks->lanes);
    vector_deinit(&tracks->pieces.end_ns);
    vector_deinit(&tracks->pieces.length_ns);
    vector_deinit(&tracks->pieces.span);
    vector_deinit(&tracks->pieces.thread);
    vector_deinit(&tracks->of_events);
    arena_deinit(&tracks->arena);
    free(tracks);
}

void add_track(struct tracks *tracks, struct track track)
{
    const struct track *last = tracks->all.count ? vector_last(&tracks->all) : &(struct track){0};
    track.first_lane = last->first_lane + last->lane_count;
    track.lane_count = tracks->lanes.count - track.first_lane;
    vector_push(&tracks->all, track);
}

bool add_lane(struct tracks *tracks, const struct lanes *all, size_t key)
{
    struct lane lane = key < all->count ? all->items[key] : (struct lane){0};
    vector_push(&tracks->lanes, lane);
    return lane.count;
}

// A timer's sample stands for the period before it.
void deal_samples(struct tracks *tracks, bool by_cpu, struct lanes *ret)
{
    const struct model_samples *samples = &tracks->model->samples;
    AUTO_FREE uint32_t *keys = allocate(samples->count, sizeof(*keys));
    for (size_t i = 0; i < samples->count; i++) {
        uint32_t owner = by_cpu ? samples->cpu[i] : samples->thread[i];
        bool is_drawn = samples->source[i] == tracks->source && samples->mode[i] <= MODE_KERNEL &&
                        !(by_cpu && owner == SAMPLE_NO_CPU);
        keys[i] = is_drawn ? 2 * owner + (samples->mode[i] == MODE_USER) : NO_LANE;
    }
    const struct model_source *source = &tracks->model->sources.items[tracks->source];
    bool is_period = source->is_timer && !tracks->model->extract.source_kind;
    deal_into_lanes(keys, samples->count,
                    (struct lane_columns){samples->time_ns, is_period ? samples->period : NULL,
                                          samples->period},
                    &tracks->arena, ret);
}

static void cut_spans(struct tracks *tracks)
{
    struct span_pieces *pieces = &tracks->pieces;
    CLEANUP(string_pool_deinit) struct string_pool texts = {0};
    CLEANUP(timeline_deinit) struct timeline timeline;
    viewed_trace_spans(tracks->trace);
    timeline_init(&timeline, tracks->model, &texts);
    timeline.splits_at_exec = true;
    for (const struct span *span; (span = timeline_next(&timeline));) {
        vector_push(&pieces->end_ns, span->end_ns);
        vector_push(&pieces->length_ns, span->end_ns - span->start_ns);
        vector_push(&pieces->span, (unsigned)timeline.spans_read - 1);
        vector_push(&pieces->thread, span->thread);
    }
}

struct error *find_tracks(struct question *question, struct tracks **ret)
{
    const char *source = question->filter.source ?: "";
    if ((*ret = cache_find(&question->trace->tracks, source)))
        return NULL;
    cache_make_room(&question->trace->tracks, 1);
    struct tracks *tracks = allocate(1, sizeof(*tracks));
    const struct model *model = question->model;
    *tracks = (struct tracks){question->trace, model,
                              *source ? find_source(model, source) : model->sources.count > 1};
    cut_spans(tracks);
    deal_events(tracks);
    add_mark_track(tracks);
    add_counter_tracks(tracks);
    add_hardware_tracks(tracks);
    add_cpu_tracks(tracks);
    add_disk_tracks(tracks);
    add_probe_tracks(tracks);
    add_thread_tracks(tracks);
    *ret = cache_add(&question->trace->tracks, source, tracks, tracks_destroy);
    return NULL;
}

// Adds the table `tracks`, from the top down. A row's index is what `track` names.
struct error *list_tracks(struct question *question, struct answer *answer)
{
    static const char *const plots[] = {
        [PLOT_NOTHING] = "nothing", [PLOT_LOAD] = "load",     [PLOT_SLICES] = "slices",
        [PLOT_FLAGS] = "flags",     [PLOT_STATES] = "states", [PLOT_LEVEL] = "level",
        [PLOT_QUOTIENT] = "level",  [PLOT_RATE] = "level"};
    struct tracks *tracks;
    TRY(find_tracks(question, &tracks));
    struct table *table = answer_add_table(answer, "tracks");
    vector_for_each (track, &tracks->all) {
        uint64_t count = 0;
        for (size_t i = 0; i < track->lane_count; i++)
            count += tracks->lanes.items[track->first_lane + i].count;
        bool overflows = track->plot == PLOT_SLICES && track->lane_count > MAX_STACKED_LANES;
        table_text(table, "section", 0, track->section);
        table_text(table, "style", 0, track->style);
        table_text(table, "plot", 0, plots[track->plot]);
        table_text(table, "label", 0, track->label);
        table_text(table, "note", 0, track->note);
        table_text(table, "title", 0, track->title);
        table_boolean(table, "is_detail", 0, track->is_detail);
        table_id_if(table, "thread", 0, track->has_thread, track->thread);
        table_id_if(table, "cpu", 0, track->has_cpu, track->cpu);
        table_count(table, "lanes", 0, track->lane_count);
        table_count(table, "count", 0, count);
        table_count(table, "overflow", 0,
                    overflows ? tracks->lanes.items[track->first_lane + MAX_STACKED_LANES].count
                              : 0);
        table_end_row(table);
    }
    return NULL;
}
