// Events on the timeline: marks, disk I/O, and each thread's own.
#include "base/memory.h"
#include "viewer/events/details.h"
#include "viewer/events/event_index.h"
#include "viewer/timeline/tracks.h"

// Where an event is drawn: on a track of its thread's, on one of the trace's, or on none.
enum place {
    ACTIVITIES,
    PROBES,
    MOMENTS,
    KERNEL_CALLS,
    KERNEL_MOMENTS,
    THREAD_PLACE_COUNT,
    MARKS = THREAD_PLACE_COUNT,
    DISK,
    NOWHERE,
};

static const char *const styles[NOWHERE + 1] = {"activities",    "probes", "events", "kernel calls",
                                                "kernel events", "marks",  "disk"};

static enum place place_of(const struct model *model, const struct event_type *type,
                           bool has_duration)
{
    const char *provider = type->provider ?: "", *name = type->name ?: "";
    // The other end of an activity that an extract cut says how far its bar goes.
    if (type->is_context)
        return has_duration ? ACTIVITIES : NOWHERE;
    if (text_equal(provider, OWN_PROVIDER) && text_equal(name, "mark"))
        return MARKS;
    if (text_equal(provider, PROBE_PROVIDER))
        return has_duration ? PROBES : MOMENTS;
    if (type->level || text_equal(provider, OWN_PROVIDER))
        return has_duration ? ACTIVITIES : MOMENTS;
    bool is_ours = text_equal(provider, "kernel");
    if (is_ours && text_equal(name, "disk_io") && has_duration)
        return DISK;
    if (is_ours && (text_is_among(name, "switch_in switch_out wakeup thread_state") ||
                    (text_is_among(name, "irq softirq") && model->interrupts.count)))
        return NOWHERE;
    return has_duration ? KERNEL_CALLS : KERNEL_MOMENTS;
}

const char *style_of_event(const struct model *model, const struct event_type *type,
                           bool has_duration)
{
    return styles[place_of(model, type, has_duration)];
}

static uint32_t event_lane_of(uint32_t thread, enum place place)
{
    return place < THREAD_PLACE_COUNT ? NOWHERE + THREAD_PLACE_COUNT * thread + place
           : place == NOWHERE         ? NO_LANE
                                      : place;
}

void deal_events(struct tracks *tracks)
{
    const struct event_index *index = viewed_trace_events(tracks->trace);
    const struct event_types *types = &tracks->model->event_types;
    AUTO_FREE uint8_t(*places)[2] = allocate(types->by_id.count + 1, sizeof(*places));
    for (size_t id = 0; id <= types->by_id.count; id++)
        for (size_t lasts = 0; lasts < 2; lasts++)
            places[id][lasts] = (uint8_t)place_of(
                tracks->model,
                id < types->by_id.count ? &types->by_id.items[id] : &(struct event_type){0}, lasts);
    size_t count = index->count + index->unstopped.count;
    AUTO_FREE uint32_t *keys = reallocate(NULL, count + 1, sizeof(*keys));
    for (size_t row = 0; row < count; row++)
        keys[row] = event_lane_of(
            index->thread[row], places[index->type[row]][index->duration_ns[row] < NEVER_STOPPED]);
    deal_into_lanes(keys, count, (struct lane_columns){index->time_ns}, &tracks->arena,
                    &tracks->of_events);
}

static struct lane lane_at(const struct tracks *tracks, uint32_t thread, enum place place)
{
    uint32_t key = event_lane_of(thread, place);
    return key < tracks->of_events.count ? tracks->of_events.items[key] : (struct lane){0};
}

static void stack_events(struct tracks *tracks, struct lane events)
{
    const uint64_t *duration_ns = viewed_trace_events(tracks->trace)->duration_ns;
    events.columns.length_ns = events.columns.weight = duration_ns;
    stack_into_lanes(events, MAX_STACKED_LANES, &tracks->arena, &tracks->lanes);
}

void add_mark_track(struct tracks *tracks)
{
    if (!lane_at(tracks, 0, MARKS).count)
        return;
    add_lane(tracks, &tracks->of_events, MARKS);
    add_track(tracks,
              (struct track){"Recording", styles[MARKS], PLOT_FLAGS, ITEMS_EVENTS, "Marks"});
}

void add_disk_tracks(struct tracks *tracks)
{
    struct event_index *index = viewed_trace_events(tracks->trace);
    struct lane requests = lane_at(tracks, 0, DISK);
    CLEANUP(string_pool_deinit) struct string_pool devices = {0};
    AUTO_VECTOR VECTOR(struct id_vector) rows = {0};
    for (uint32_t i = 0; i < requests.count; i++) {
        CLEANUP(arena_deinit) struct arena arena = {0};
        const struct stream_event *event =
            event_index_fetch(index, event_index_item(index, requests.rows[i]));
        const char *device = event_field_text(event, "device", &arena) ?: "requests";
        struct id_vector *own = vector_slot(&rows, string_pool_id(&devices, device) - 1);
        vector_push(own, requests.rows[i]);
    }
    for (size_t i = 0; i < rows.count; i++) {
        struct id_vector *own = &rows.items[i];
        stack_events(tracks, (struct lane){own->items, (uint32_t)own->count, requests.columns});
        add_track(tracks, (struct track){"Disk I/O", styles[DISK], PLOT_SLICES, ITEMS_EVENTS,
                                         arena_copy_text(&tracks->arena, devices.texts.items[i])});
        vector_deinit(own);
    }
}

uint64_t count_thread_events(const struct tracks *tracks, uint32_t thread)
{
    uint64_t count = 0;
    for (enum place place = 0; place < THREAD_PLACE_COUNT; place++)
        count += lane_at(tracks, thread, place).count;
    return count;
}

void add_thread_event_tracks(struct tracks *tracks, uint32_t thread)
{
    for (enum place place = 0; place < THREAD_PLACE_COUNT; place++) {
        struct lane events = lane_at(tracks, thread, place);
        bool are_moments = place == MOMENTS || place == KERNEL_MOMENTS;
        if (!events.count)
            continue;
        if (are_moments)
            vector_push(&tracks->lanes, events);
        else
            stack_events(tracks, events);
        add_track(tracks, (struct track){NULL, styles[place], are_moments ? PLOT_LOAD : PLOT_SLICES,
                                         ITEMS_EVENTS, styles[place], .is_detail = true,
                                         .has_thread = true, .thread = thread});
    }
}
