// What `kerntide stat` is to count, in which runs, and what it has counted so far.
#pragma once

#include "base/text.h"
#include "capture/counting/group.h"
#include "stat/requested_events.h"
#include "stat/series.h"
#include "table/table.h"

struct stat_options {
    struct plan plan;                  // The target, the duration and the event files.
    struct requested_events requested; // Empty for the default events.
    uint64_t repeat, warmup;
    bool topdown, multiplex, strict;
    bool for_people; // One table to read, in place of those for programs.
    bool with_arguments;
    bool reserves_output; // Standard output is the result's, so the command's goes to standard
                          // error.
    // Called as counting begins on something that is running already. May be NULL.
    void (*announce)(const char *target, uint64_t duration_ns);
};

// Whether the counts are a command's, and not those of running processes or of CPUs.
static inline bool options_follow_command(const struct stat_options *options)
{
    return options->plan.command && !options->plan.whole_system;
}

// A row of the answer.
struct stat_event {
    const char *name, *unit;
    struct pmu_event *source; // A copy, with its group. NULL for the times of a run.
    unsigned pass;            // From 1, PMU_EVERY_PASS or PMU_NO_PASS.
    bool is_for_topdown;
    bool user_only; // Kernel mode was asked for, but is not counted.
    // The event follows threads that can run on cores where it does not count. One kind of core
    // says nothing about another, so the count is never scaled.
    bool some_cores_only;
    bool may_take_turns; // Its run's events do not all fit the counters, so they are multiplexed.
    const char *reason;  // Why it was not counted, in one run at least.

    struct series values; // One for each run that counted it, scaled if need be.
    uint64_t enabled_ns, running_ns;
};

static inline bool event_is_clock(const struct stat_event *event)
{
    return text_equal(event->unit, "ns");
}

// A clock runs in every mode, whatever it is told.
static inline bool event_is_narrowed(const struct stat_event *event)
{
    return event->user_only && !event_is_clock(event);
}

static inline bool event_is_estimate(const struct stat_event *event)
{
    return event->values.count && event->running_ns < event->enabled_ns &&
           (!event->some_cores_only || event->may_take_turns);
}

// An event that is in no group is together only with itself.
static inline bool events_are_together(const struct stat_event *a, const struct stat_event *b)
{
    return a == b ||
           (a->source && b->source && a->source->group && a->source->group == b->source->group);
}

// The columns `status` and `mode`.
const char *event_status(const struct stat_event *event);
const char *event_mode(const struct stat_event *event);

enum run_time {
    TIME_ELAPSED,
    TIME_USER,
    TIME_SYSTEM,
    TIME_KINDS
};

// A zeroed measurement may be deinitialised.
struct measurement {
    const struct stat_options *options;
    struct pmu_catalog *catalog;
    struct id_vector cpus;            // The CPUs that -a counts.
    VECTOR(struct stat_event) events; // Each top-down method's events come last, in its order.
    struct topdown_methods topdown;
    struct stat_event times[TIME_KINDS];
    size_t time_count; // Only a command's user and system time belong wholly to the run.
    unsigned group_count, pass_count;
    const char *conflict;    // Why one run cannot count them all exactly, or NULL.
    const char *description; // The target's description, once a run has started.
    uint64_t run_count;      // The runs that the figures include.
    bool missed_part;        // Most of some run's CPU time went uncounted.
    bool missed_threads;     // Some threads started while we attached.
    struct answer answer;    // Collects warnings, and holds the text.
};

// Finds the sources, and gives each its pass. With --strict, fails unless all can be exact.
MUST_CHECK struct error *measurement_init(struct measurement *measurement,
                                          const struct stat_options *options);
void measurement_deinit(struct measurement *measurement);

// Makes a group of the top-down metrics that are in none, and `slots`, for each choice of modes.
void measurement_group_metrics(struct measurement *measurement);
// Appends the sources of the group that `member` is in, except those that cannot be counted.
void measurement_list_group(const struct measurement *measurement, const struct stat_event *member,
                            struct pmu_event_list *ret);
// Whether `event` is the first countable member of its group. True for an event in no group.
bool measurement_is_first_of_group(const struct measurement *measurement,
                                   const struct stat_event *event);
// Why the kernel would never count these events together, or NULL.
MUST_CHECK struct error *group_check(const struct pmu_event_list *members);
bool group_is_on_some_cores_only(const struct pmu_event_list *members);

// `*ret_status` is the command's, or 0 without one.
MUST_CHECK struct error *measurement_run(struct measurement *measurement, struct signals *signals,
                                         int *ret_status);

#define CPU_TIME_UNKNOWN UINT64_MAX

// `cpu_ns` is what the kernel charged to the threads while they were counted.
void measurement_add_reading(struct measurement *measurement, struct stat_event *event,
                             struct count_reading reading, uint64_t cpu_ns);

#define DETACHED_EXPLANATION                                                                       \
    "the kernel counts nothing of a program that is set-user-ID, has file capabilities or is "     \
    "unreadable; run as its owner"

// These complete the answer.
void measurement_warn(struct measurement *measurement);
void measurement_report(struct measurement *measurement);
void measurement_report_topdown(struct measurement *measurement);
// Names the first source whose count is missing or inexact.
MUST_CHECK struct error *measurement_check_exact(const struct measurement *measurement);
