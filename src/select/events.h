// The events and losses that a selection keeps, in order of time.
#pragma once

#include "model/event_feed.h"
#include "select/event_filter.h"

enum event_need {
    EVENTS_WITH_DURATIONS = 1 << 0, // Gives the stops of activities a duration too.
    // Gives durations, and the stop of each activity whose start is kept, even if the stop is not.
    EVENTS_WITH_WHOLE_ACTIVITIES = 1 << 1,
    // Added to the flag above, gives every start too, since its stop may turn out to be kept.
    EVENTS_WITH_ALL_STARTS = 1 << 2,
};

struct type_verdict {
    enum {
        TYPE_UNJUDGED,
        TYPE_PASSES,
        TYPE_FAILS
    } verdict;
    const int *fields; // For each condition, the index of its field, or -1.
};

struct selected_events {
    struct event_feed feed; // Holds the current event or loss, and its duration.
    bool is_left_out;       // The event is given only because its activity's other end is kept.
    bool stopped_early;     // The rest of the trace lies past the selection.

    const struct selection *selection;
    const struct event_filter *filter;
    bool is_narrowed, tests_duration, has_whole_activities, has_all_starts;
    uint64_t awaited_stops;
    VECTOR(struct type_verdict) verdicts;
    struct buffer scratch;
    struct arena arena;
};

// `filter` may be NULL, and `needs` has a bit for each `enum event_need`. `events` must not be
// moved. A zeroed struct may be deinitialised.
void selected_events_init(struct selected_events *events, const struct selection *selection,
                          const struct event_filter *filter, unsigned needs);
void selected_events_deinit(struct selected_events *events);

// For a caller that has the events already, and asks about each. An event needs its values only if
// the filter has conditions or words. `duration_ns` is NULL if it has none.
void selected_events_init_without_feed(struct selected_events *events,
                                       const struct selection *selection,
                                       const struct event_filter *filter);
// Applies every test but those of the event's values and duration.
bool selected_events_may_keep(struct selected_events *events, const struct stream_event *event);
bool selected_events_keep(struct selected_events *events, const struct stream_event *event,
                          const uint64_t *duration_ns);

// The slow part of `selected_events_next`.
enum feed_step selected_events_sift(struct selected_events *events);

static inline enum feed_step selected_events_next(struct selected_events *events)
{
    return events->is_narrowed ? selected_events_sift(events) : event_feed_next(&events->feed);
}

// Returns the next event of a file, skipping losses, or NULL at the end.
static inline const struct stream_event *selected_events_next_event(struct selected_events *events)
{
    for (enum feed_step step; (step = selected_events_next(events)) != FEED_END;)
        if (step == FEED_EVENT)
            return events->feed.event;
    return NULL;
}

// Whether nothing from that time on can be wanted.
bool selected_events_are_over(const struct selected_events *events, uint64_t time_ns);

// The model must have counted its events.
uint64_t selection_count_events(const struct selection *selection);
