// What `kerntide stat` says of the counts that are missing or inexact.

#include "base/bytes.h"
#include "base/text.h"
#include "stat/measurement.h"

// Whether the reasons differ only in the name of the source.
static bool share_reason(const struct stat_event *a, const struct stat_event *b)
{
    if (!a->reason || !b->reason)
        return false;
    if (text_equal(a->reason, b->reason))
        return true;
    const char *in_a = strstr(a->reason, a->name), *in_b = strstr(b->reason, b->name);
    return in_a && in_b && in_a - a->reason == in_b - b->reason &&
           strncmp(a->reason, b->reason, (size_t)(in_a - a->reason)) == 0 &&
           text_equal(in_a + strlen(a->name), in_b + strlen(b->name));
}

// Warns once for all the events that share the reason.
static void warn_of_reason(struct measurement *measurement, const struct stat_event *event)
{
    AUTO_VECTOR struct buffer others = {0};
    vector_for_each (other, &measurement->events) {
        if (other == event || !share_reason(event, other))
            continue;
        if (other < event)
            return;
        if (!text_equal(other->reason, event->reason))
            buffer_printf(&others, ", %s", other->name);
    }
    const char *name = strstr(event->reason, event->name);
    const char *rest = name ? name + strlen(event->name) : event->reason;
    answer_warn(&measurement->answer, "%.*s%s%s", (int)(rest - event->reason), event->reason,
                buffer_text(&others), rest);
}

void measurement_warn(struct measurement *measurement)
{
    bool has_estimate = false, has_narrowed = false;
    vector_for_each (event, &measurement->events) {
        if (event->reason)
            warn_of_reason(measurement, event);
        if (event->values.count && pmu_event_is_clock_of_one_mode(event->source))
            answer_warn(
                &measurement->answer,
                "%s is of both modes, as a clock cannot count one; see user-time and system-time",
                event->name);
        if (event->values.count && event->source->refused_by_some_cores)
            answer_warn(&measurement->answer, "%s leaves out some cores: %s", event->name,
                        event->source->limit);
        has_estimate |= event_is_estimate(event);
        has_narrowed |= event_is_narrowed(event) && event->values.count;
    }
    if (measurement->missed_part)
        answer_warn(&measurement->answer,
                    "the counts miss most of the command's CPU time: " DETACHED_EXPLANATION);
    if (measurement->missed_threads)
        answer_warn(&measurement->answer,
                    "threads kept starting while attaching, and some may not have been counted; "
                    "count the program from its start to be sure");
    if (has_narrowed)
        answer_warn(&measurement->answer,
                    "only user mode was counted; run with sudo for the kernel too");
    if (has_estimate && measurement->conflict && !measurement->options->plan.command)
        answer_warn(&measurement->answer, "some values are estimates, as sources took turns: %s",
                    measurement->conflict);
    else if (has_estimate && measurement->conflict && measurement->pass_count == 1)
        answer_warn(&measurement->answer,
                    "some values are estimates, as sources took turns; %s for exact ones, in "
                    "several runs",
                    measurement->options->multiplex ? "leave out --multiplex"
                                                    : "name them with -e");
    else if (has_estimate)
        answer_warn(&measurement->answer,
                    "some values are estimates, as something else used counters "
                    "meanwhile; kerntide sources shows whether that is a session");
}

struct error *measurement_check_exact(const struct measurement *measurement)
{
    vector_for_each (event, &measurement->events) {
        if (event->pass == PMU_NO_PASS)
            continue;
        if (event->reason || event_is_estimate(event) || measurement->missed_part ||
            measurement->missed_threads)
            return error_failure("--strict: %s was not counted all of the time; the warning above "
                                 "says why",
                                 event->name);
    }
    return NULL;
}
