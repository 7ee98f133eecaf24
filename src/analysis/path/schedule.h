// What every thread did over some time, kept so that it can be read backwards.
//
// A schedule has every thread, whatever the filters, since a path goes wherever the wake-ups lead.
// A thread stays one thread through its execs, under its last id.
#pragma once

#include "analysis/path/causes.h"
#include "analysis/path/lateness.h"
#include "analysis/path/span_log.h"
#include "model/time_ranges.h"

struct scheduled_thread {
    struct span_log spans;
    struct moments samples; // Their stacks.
    uint32_t last;          // The thread that this one became through exec, or itself.
    uint32_t earlier;       // The previous thread with this tid, or 0.
    uint32_t parent;        // The thread that started this one, or 0.
    uint64_t start_ns, end_ns;
    bool has_exited, was_killed;

    // State that is used only while the schedule is built.
    struct logged_span pending; // The latest span, which the next may prove wrong.
    enum thread_activity pending_activity;
    uint32_t running_cause;
    struct lateness lateness;
    uint64_t woken_ns; // When another thread last woke this one.
    uint32_t last_waker;
};

struct schedule {
    const struct model *model;
    struct time_range range;
    struct causes causes;
    VECTOR(struct scheduled_thread) threads;
    struct id_map latest_by_tid;
    struct time_ranges losses;
    bool has_switches, has_samples;
};

// Called with each kept span and its cause. The cause's `lock` is not final until
// `schedule_finish`.
typedef void span_observer(void *context, const struct span *span, uint32_t cause);

// `observe` may be NULL. More causes and releases can be added until it is finished.
void schedule_init(struct schedule *schedule, const struct model *model, struct time_range range,
                   span_observer *observe, void *context);
// The step of `schedule_init` that reads the timeline.
void schedule_read_spans(struct schedule *schedule, struct timeline *timeline,
                         span_observer *observe, void *context);
void schedule_finish(struct schedule *schedule);
void schedule_deinit(struct schedule *schedule);

// The recorded thread that had `tid` at that time, or 0.
uint32_t schedule_find_thread(const struct schedule *schedule, uint32_t tid, uint64_t time_ns);

static inline const struct cause *schedule_cause(const struct schedule *schedule, uint32_t number)
{
    return &schedule->causes.all.items[number];
}

// The cause of a stretch of which the trace tells nothing more.
static inline uint32_t schedule_gap(struct schedule *schedule, uint32_t thread,
                                    enum thread_activity activity, enum cause_gap gap)
{
    return causes_number(&schedule->causes,
                         (struct cause_key){thread, .activity = activity, .gap = gap});
}
