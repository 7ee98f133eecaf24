// Checks the counts that were read at the end of a run.
//
// When a process execs a program that raises its privileges or that it cannot read, the kernel
// takes its events off it, microseconds after enabling them, and tells nobody. They then read as if
// nothing had happened. That shows only against the CPU time that the process was charged.
#include "stat/measurement.h"

// Loading even the smallest program takes longer than this, or else is a larger share of its CPU
// time.
#define DETACHED_BELOW_NS (100 * NS_PER_US)
#define DETACHED_SHARE_DIVISOR 10
// The fork before the exec, and the end of an exit, are charged but never counted.
#define UNCOUNTED_ALLOWANCE_NS (20 * NS_PER_MS)

static const char *could_not_count(struct measurement *measurement, const struct stat_event *event,
                                   const char *why)
{
    return arena_format(&measurement->answer.arena, "could not count %s: %s", event->name, why);
}

static const char *explain_idleness(struct measurement *measurement, const struct stat_event *event)
{
    if (event->some_cores_only)
        return could_not_count(
            measurement, event,
            measurement->options->plan.command
                ? "the command never ran on that kind of core; choose its CPUs with "
                  "taskset"
                : "the processes never ran on that kind of core; choose their CPUs with taskset");
    // If the counters are still taken, the holder can be named.
    const struct pmu_event *source = event->source;
    struct error *taken = pmu_check_fit(&(struct pmu_event_list){&source, 1});
    return arena_take_message(&measurement->answer.arena, taken)
               ?: could_not_count(measurement, event,
                                  "no counter came free before the run ended; ask for fewer");
}

void measurement_add_reading(struct measurement *measurement, struct stat_event *event,
                             struct count_reading reading, uint64_t cpu_ns)
{
    if (!reading.is_open) {
        event->reason =
            event->reason
                ?: could_not_count(measurement, event,
                                   measurement->cpus.count
                                       ? "none of the chosen CPUs counts it; leave -C out"
                                       : "the processes ended first; name running ones");
        return;
    }
    if (cpu_ns != CPU_TIME_UNKNOWN) {
        if (reading.enabled_ns < DETACHED_BELOW_NS &&
            reading.enabled_ns <= cpu_ns / DETACHED_SHARE_DIVISOR) {
            event->reason = could_not_count(measurement, event, DETACHED_EXPLANATION);
            return;
        }
        measurement->missed_part |= cpu_ns > 2 * reading.enabled_ns + UNCOUNTED_ALLOWANCE_NS;
    }
    event->enabled_ns += reading.enabled_ns;
    event->running_ns += reading.running_ns;
    // Threads that slept throughout have counted exactly 0.
    if (reading.running_ns || !reading.enabled_ns)
        series_add(&event->values, event->some_cores_only ? reading.count : reading.scaled_count);
    // Top-down analysis asks for every kind of core, and expects no work of each.
    else if (!event->is_for_topdown || !event->some_cores_only)
        event->reason = event->reason ?: explain_idleness(measurement, event);
}
