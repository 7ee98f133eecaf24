// The rows of the timeline, each with the lanes that it is drawn from. No selection changes them.
#pragma once

#include "viewer/question.h"
#include "viewer/timeline/lane.h"

// More spans than this at once are counted, and not drawn.
#define MAX_STACKED_LANES 48

enum plot_kind {
    PLOT_NOTHING,
    PLOT_LOAD,     // How much each lane has at each time.
    PLOT_SLICES,   // Things with a start and an end.
    PLOT_FLAGS,    // Moments with a label.
    PLOT_STATES,   // A lane for each `enum thread_activity`.
    PLOT_LEVEL,    // Values that each hold for a while.
    PLOT_QUOTIENT, // The first lane's weight over the second's.
    PLOT_RATE,     // The first lane's weight a second, wherever the second has any.
};

// What the rows of a track's lanes are.
enum item_kind {
    ITEMS_NONE,
    ITEMS_EVENTS, // Rows of the event index.
    ITEMS_SPANS,  // Pieces: see below.
    ITEMS_RUNS,   // Of the model's interrupts.
};

struct track {
    const char *section; // NULL for a thread's track, which goes under its process.
    const char *style;   // Selects the page's colours and wording.
    enum plot_kind plot;
    enum item_kind items;
    const char *label, *note;
    const char *title; // In full: a counter's path, or what a ratio means.
    bool is_detail;    // The track gives detail for the one above it.
    bool has_thread, has_cpu;
    uint32_t thread, cpu;
    size_t first_lane, lane_count;
    const double *values; // Of a level, by row. NaN is a gap.
    double scale;         // Of a quotient.
};

// The kept spans, with those that go on through an exec cut there.
struct span_pieces {
    VECTOR(uint64_t) end_ns, length_ns;
    struct id_vector span, thread;
};

struct tracks {
    struct viewed_trace *trace;
    const struct model *model;
    uint32_t source; // Whose samples are drawn.
    VECTOR(struct track) all;
    struct lanes lanes;
    struct span_pieces pieces;
    struct lanes of_events; // By `event_lane_of`.
    struct arena arena;
};

// Finds the tracks for the question's source. They are valid during this question.
MUST_CHECK struct error *find_tracks(struct question *question, struct tracks **ret);

// The track has the lanes that were appended to `tracks->lanes` since the last one was added.
void add_track(struct tracks *tracks, struct track track);
// Appends `all[key]`, or an empty lane if there is none. Returns whether it has any row.
bool add_lane(struct tracks *tracks, const struct lanes *all, size_t key);
// For each thread or CPU, a lane of the source's samples in the kernel, and then one of the others.
void deal_samples(struct tracks *tracks, bool by_cpu, struct lanes *ret);

// event_tracks.c
void deal_events(struct tracks *tracks);
void add_mark_track(struct tracks *tracks);
void add_disk_tracks(struct tracks *tracks);
uint64_t count_thread_events(const struct tracks *tracks, uint32_t thread);
void add_thread_event_tracks(struct tracks *tracks, uint32_t thread);
// Returns the style of the track that draws such an event, or NULL if a thread's states or a CPU's
// interrupts show it already.
const char *style_of_event(const struct model *model, const struct event_type *type,
                           bool has_duration);

// level_tracks.c
void add_counter_tracks(struct tracks *tracks);
void add_probe_tracks(struct tracks *tracks);
// hardware_tracks.c
void add_hardware_tracks(struct tracks *tracks);
// task_tracks.c
void add_cpu_tracks(struct tracks *tracks);
void add_thread_tracks(struct tracks *tracks);
