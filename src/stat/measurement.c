#include "stat/measurement.h"

#include "base/text.h"
#include "system/machine.h"
#include "system/perf_access.h"

// The default events, besides a clock.
static const char *const usual_sources[] = {
    "context-switches", "cpu-migrations", "page-faults",   "cycles",
    "instructions",     "branches",       "branch-misses",
};

static bool is_asked_for(const struct measurement *measurement)
{
    return measurement->options->requested.events.count || measurement->options->topdown;
}

// Takes over the error. A source that the user did not name is no reason to refuse.
static struct error *give_up(struct measurement *measurement, struct stat_event *event,
                             struct error *why)
{
    if (event->is_for_topdown)
        return error_context(why, "--topdown");
    if (measurement->options->strict && is_asked_for(measurement))
        return error_context(why, "--strict");
    event->pass = PMU_NO_PASS;
    event->reason = arena_take_message(&measurement->answer.arena, why);
    return NULL;
}

// An event that needs kernel mode has failed its check by now.
static struct error *choose_modes(const struct measurement *measurement, struct stat_event *event)
{
    const struct pmu_event *source = event->source;
    if (pmu_event_is_clock_of_one_mode(source) && measurement->options->strict)
        return error_failure("a clock counts both modes; leave out the modifier of %s",
                             source->name);
    struct error *refusal = source->exclude_kernel ? NULL : perf_check_kernel_sampling();
    if (!refusal)
        return NULL;
    if (measurement->options->strict && is_asked_for(measurement) && !event_is_clock(event))
        return event->is_for_topdown ? error_advice(refusal, "or leave out --strict")
                                     : error_advice(refusal, "or ask for %s:u", source->name);
    error_destroy(refusal);
    event->user_only = true;
    return NULL;
}

static struct error *check_countable(const struct measurement *measurement,
                                     struct stat_event *event)
{
    const struct pmu_event *source = event->source;
    TRY(pmu_event_check(source, PMU_COUNT));
    if (source->cpu_wide_only && !measurement->options->plan.whole_system)
        return error_failure("%s counts for a whole CPU or package, and cannot follow a process; "
                             "count the whole system with -a",
                             event->name);
    if (source->refused_by_some_cores && measurement->options->strict)
        return error_failure("%s: %s; to count one kind of core, ask for %s/%.*s/", event->name,
                             source->limit, source->encodings.items->pmu,
                             (int)pmu_name_stem_length(event->name), event->name);
    return choose_modes(measurement, event);
}

static struct error *add_event(struct measurement *measurement, const char *name, unsigned group)
{
    const struct pmu_event *found;
    TRY(pmu_catalog_find_counted(measurement->catalog, name, &found));
    struct pmu_event *source = arena_copy(&measurement->answer.arena, found, sizeof(*found));
    source->group = group;
    vector_push(&measurement->events, {source->name, source->unit, source, PMU_EVERY_PASS});
    return NULL;
}

static struct error *add_topdown_events(struct measurement *measurement)
{
    TRY(pmu_catalog_find_topdown(measurement->catalog, &measurement->topdown));
    vector_for_each (method, &measurement->topdown) {
        measurement->group_count++;
        for (size_t i = 0; i < method->event_count; i++) {
            TRY(add_event(measurement, method->events[i], measurement->group_count));
            vector_last(&measurement->events)->is_for_topdown = true;
        }
    }
    return NULL;
}

static struct error *add_events(struct measurement *measurement)
{
    const struct stat_options *options = measurement->options;
    measurement->group_count = options->requested.group_count;
    vector_for_each (requested, &options->requested.events)
        TRY(add_event(measurement, requested->name, requested->group));
    if (!options->requested.events.count)
        TRY(add_event(measurement, options->plan.whole_system ? "cpu-clock" : "task-clock", 0));
    for (size_t i = 0; !is_asked_for(measurement) && i < ARRAY_COUNT(usual_sources); i++)
        TRY(add_event(measurement, usual_sources[i], 0));
    measurement_group_metrics(measurement);
    struct error *err = options->topdown ? add_topdown_events(measurement) : NULL;
    return err ? error_context(err, "--topdown") : NULL;
}

// A group is counted whole or not at all, except for members that do not work even alone.
static struct error *check_group(struct measurement *measurement, struct stat_event *first)
{
    AUTO_VECTOR struct pmu_event_list members = {0};
    measurement_list_group(measurement, first, &members);
    struct error *refusal = first->source->group ? group_check(&members) : NULL;
    if (refusal)
        TRY(give_up(measurement, first, refusal));
    vector_for_each (event, &measurement->events) {
        if (event->pass == PMU_NO_PASS || !events_are_together(event, first))
            continue;
        event->pass = first->pass;
        event->reason = first->reason;
        event->some_cores_only =
            !measurement->options->plan.whole_system &&
            (event->source->limit || (!event->source->encodings.items->takes_counter &&
                                      group_is_on_some_cores_only(&members)));
    }
    return NULL;
}

static struct error *check_events(struct measurement *measurement)
{
    vector_for_each (event, &measurement->events) {
        struct error *err = check_countable(measurement, event);
        if (err)
            TRY(give_up(measurement, event, err));
    }
    vector_for_each (event, &measurement->events)
        if (measurement_is_first_of_group(measurement, event))
            TRY(check_group(measurement, event));
    return NULL;
}

static struct error *choose_cpus(struct measurement *measurement)
{
    const struct plan *plan = &measurement->options->plan;
    if (!plan->whole_system)
        return NULL;
    TRY(machine_choose_cpus(&plan->cpus, &measurement->cpus));
    return perf_check_whole_system();
}

static void list_countable(const struct measurement *measurement, struct pmu_event_list *ret)
{
    vector_for_each (event, &measurement->events)
        if (event->pass != PMU_NO_PASS)
            vector_push(ret, event->source);
}

static struct error *split(struct measurement *measurement, const struct pmu_event_list *sources)
{
    AUTO_VECTOR struct id_vector passes = {0};
    measurement->pass_count = pmu_split_into_passes(sources, &passes) ?: 1;
    const unsigned *pass = passes.items;
    vector_for_each (event, &measurement->events) {
        if (event->pass == PMU_NO_PASS || (event->pass = *pass++) != PMU_NO_PASS)
            continue;
        const struct pmu_event *source = event->source;
        struct error *why = pmu_check_fit(&(struct pmu_event_list){&source, 1});
        // Without a reason, a counter has been given back meanwhile.
        if (why)
            TRY(give_up(measurement, event, why));
        else
            event->pass = 1;
    }
    return NULL;
}

static struct error *assign_passes(struct measurement *measurement)
{
    const struct stat_options *options = measurement->options;
    AUTO_VECTOR struct pmu_event_list sources = {0};
    list_countable(measurement, &sources);
    measurement->pass_count = 1;
    struct error *conflict =
        pmu_check_fit_on(&sources, options->plan.whole_system ? NULL : &options->plan.pids);
    // A user who names no event does not expect the command to be run again.
    bool one_run = options->multiplex || !is_asked_for(measurement) || !options->plan.command;
    if (conflict && one_run && options->strict)
        return error_context(conflict, "--strict");
    measurement->conflict = arena_take_message(&measurement->answer.arena, conflict);
    vector_for_each (event, &measurement->events)
        event->may_take_turns = measurement->conflict && one_run;
    if (!measurement->conflict || one_run)
        return NULL;
    TRY(split(measurement, &sources));
    // The first conflict may have involved an event that is now left out.
    sources.count = 0;
    list_countable(measurement, &sources);
    measurement->conflict = arena_take_message(&measurement->answer.arena, pmu_check_fit(&sources));
    return NULL;
}

struct error *measurement_init(struct measurement *measurement, const struct stat_options *options)
{
    static const char *const time_names[] = {"elapsed-time", "user-time", "system-time"};
    measurement->options = options;
    for (size_t i = 0; i < TIME_KINDS; i++)
        measurement->times[i] = (struct stat_event){time_names[i], "ns", .pass = PMU_EVERY_PASS};
    measurement->time_count = options_follow_command(options) ? TIME_KINDS : TIME_ELAPSED + 1;
    TRY(pmu_catalog_create(&options->plan.pmu.additions, &measurement->catalog));
    // All events are looked up first, so that a mistyped name is what gets reported.
    TRY(add_events(measurement));
    TRY(choose_cpus(measurement));
    TRY(check_events(measurement));
    return assign_passes(measurement);
}

void measurement_deinit(struct measurement *measurement)
{
    vector_deinit(&measurement->cpus);
    vector_deinit(&measurement->events);
    vector_deinit(&measurement->topdown);
    answer_deinit(&measurement->answer);
    pmu_catalog_destroyp(&measurement->catalog);
}
