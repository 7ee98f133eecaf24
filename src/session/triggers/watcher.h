// Tests a recording's events and counters against the conditions, on the draining thread.
//
// The first condition to fire asks for a save. Conditions that fire before the save is due join it,
// once each. After the save, no condition fires until the cool-down is over, and events are not
// even unpacked. Each firing is the event kerntide:trigger in the trace.
#pragma once

#include "capture/counter_watch.h"
#include "capture/event_watch.h"
#include "capture/recording.h"
#include "session/triggers/candidates.h"
#include "session/triggers/live_activities.h"
#include "session/triggers/triggers.h"

#define CAUSE_SIZE 1024

struct firing {
    const struct condition *condition;
    uint64_t began_ns, time_ns; // The two differ if a counter had to stay beyond its threshold.
    uint32_t pid, tid;          // 0 if there is none.
    uint64_t lasted_ns;         // The duration of an event that has one, which ends at `time_ns`.
    char cause[CAUSE_SIZE];     // Such as "probe:parse with duration_ns=7.1 ms".
};

struct trigger {
    struct candidates candidates;
    struct live_activities activities;
    uint64_t last_save; // The number of the last save that the trigger fired for, or 0.
};

struct watcher {
    const struct trigger_options *options;
    const struct plan *plan;
    struct trigger *triggers; // One for each condition.
    struct event_watch events;
    struct counter_watch counters;
    VECTOR(struct firing) firings; // The firings that ask for a save. The caller removes them.
    uint64_t save_count;
    uint32_t type_count;
    uint64_t joinable_until_ns, armed_from_ns;
    struct event_layout trigger_layout;
    struct buffer scratch;
    struct arena arena;
    struct arena counter_arena; // The thread that reads counters allocates from it.
};

// The watcher must not move afterwards.
void watcher_init(struct watcher *watcher, const struct trigger_options *options,
                  const struct plan *plan);
// Accepts a zeroed watcher.
void watcher_deinit(struct watcher *watcher);
// Returns only the watches that some condition needs.
struct watches watcher_watches(struct watcher *watcher);

// Once the recording is over: warns of each condition that never had anything to judge.
void watcher_warn_of_unmet(struct watcher *watcher, warning_sink *warn);

// For the parts of the watcher.

bool watcher_admits(const struct watcher *watcher, const struct trigger *trigger, uint64_t time_ns);
// The caller must have checked the firing with `watcher_admits`.
void watcher_fire(struct watcher *watcher, struct sender *sender, struct trigger *trigger,
                  const struct firing *firing);
void watcher_watch_events(struct watcher *watcher);
void watcher_watch_counters(struct watcher *watcher);
