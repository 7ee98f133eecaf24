// The answer of `kerntide stat`: tables for programs, and the same facts more briefly for people.
#include "analysis/pmu_ratios.h"
#include "base/bytes.h"
#include "base/text.h"
#include "stat/measurement.h"

#define FIGURE_WIDTH 15

struct ratio {
    const struct stat_event *numerator, *denominator;
    const char *name, *description;
    double value;
    bool is_percent;
};

struct ratios VECTOR_OF(struct ratio);

const char *event_status(const struct stat_event *event)
{
    return !event->values.count ? "not counted" : event_is_estimate(event) ? "estimate" : "counted";
}

const char *event_mode(const struct stat_event *event)
{
    if (!event->source || !event->values.count)
        return NULL;
    if (event_is_clock(event))
        return "all";
    bool user = !event->source->exclude_user;
    bool kernel = !event->source->exclude_kernel && !event->user_only;
    return user && kernel ? "all" : user ? "user" : "kernel";
}

static bool has_own_pass(const struct stat_event *event)
{
    return event->pass != PMU_NO_PASS && event->pass != PMU_EVERY_PASS;
}

static bool is_estimate(const struct ratio *ratio)
{
    return event_is_estimate(ratio->numerator) || event_is_estimate(ratio->denominator);
}

static bool is_across_passes(const struct ratio *ratio)
{
    return has_own_pass(ratio->numerator) && has_own_pass(ratio->denominator) &&
           ratio->numerator->pass != ratio->denominator->pass;
}

static bool leaves_out_cores(const struct stat_event *event)
{
    return event->source && event->source->refused_by_some_cores;
}

static void add_ratio(struct ratio ratio, double scale, struct ratios *ratios)
{
    if (!ratio.numerator->values.count || !ratio.denominator->values.sum ||
        leaves_out_cores(ratio.numerator) != leaves_out_cores(ratio.denominator))
        return;
    vector_for_each (known, ratios)
        if (known->numerator == ratio.numerator && text_equal(known->name, ratio.name))
            return;
    ratio.value =
        scale * series_mean(&ratio.numerator->values) / series_mean(&ratio.denominator->values);
    vector_push(ratios, ratio);
}

// Finds ratios among the events of `group`, or among all events if that is 0.
static void find_ratios_in(struct measurement *measurement, unsigned group, struct ratios *ret)
{
    struct arena *arena = &measurement->answer.arena;
    AUTO_VECTOR struct text_vector names = {0};
    AUTO_VECTOR VECTOR(const struct stat_event *) events = {0};
    vector_for_each (event, &measurement->events) {
        if (event->is_for_topdown || (group && event->source->group != group))
            continue;
        vector_push(&events, event);
        vector_push(&names,
                    arena_format(arena, "%s%s", event->name, event_is_narrowed(event) ? ":u" : ""));
    }
    if (!events.count)
        return;
    AUTO_VECTOR struct pmu_ratios found = {0};
    pmu_find_ratios(names.items, names.count, arena, &found);
    vector_for_each (ratio, &found) {
        // A CPU's clock runs while it is idle, and its cycles do not.
        if (!measurement->options->plan.whole_system || !text_starts_with(ratio->name, "ghz"))
            add_ratio((struct ratio){events.items[ratio->numerator],
                                     events.items[ratio->denominator], ratio->name,
                                     ratio->description, .is_percent = ratio->is_percent},
                      ratio->scale, ret);
    }
}

static void find_ratios(struct measurement *measurement, struct ratios *ret)
{
    vector_for_each (event, &measurement->events)
        if (event_is_clock(event) && !event->some_cores_only && !ret->count &&
            !measurement->options->plan.whole_system)
            add_ratio((struct ratio){event, &measurement->times[TIME_ELAPSED], "cpus", "CPUs busy"},
                      1, ret);
    // A partner in the same group was counted at the same time, so it comes first.
    for (unsigned group = 1; group <= measurement->group_count; group++)
        find_ratios_in(measurement, group, ret);
    find_ratios_in(measurement, 0, ret);
}

static unsigned group_of(const struct stat_event *event)
{
    return event->source ? event->source->group : 0;
}

static const struct ratio *first_ratio(const struct ratios *ratios, const struct stat_event *event)
{
    vector_for_each (ratio, ratios)
        if (ratio->numerator == event)
            return ratio;
    return NULL;
}

static bool has_spread(const struct series *values)
{
    return values->count > 1 && values->sum;
}

static double spread_percent(const struct series *values)
{
    return has_spread(values) ? 100 * series_standard_deviation(values) / series_mean(values) : 0;
}

static void put_count(struct table *table, const struct stat_event *event,
                      const struct ratio *ratio)
{
    const struct series *values = &event->values;
    table_text(table, "source", 0, event->name);
    table_count_if(table, "value", 0, values->count, series_rounded_mean(values));
    table_text(table, "unit", 0, event->unit);
    table_text(table, "status", 0, event_status(event));
    table_text(table, "mode", 0, event_mode(event));
    table_id_if(table, "pass", 0, has_own_pass(event), event->pass);
    table_count(table, "runs", 0, values->count);
    table_real_if(table, "mean", 0, values->count, series_mean(values));
    table_real_if(table, "stddev", 0, values->count > 1,
                  values->count > 1 ? series_standard_deviation(values) : 0);
    table_percent_if(table, "spread_percent", 0, has_spread(values), spread_percent(values));
    table_count_if(table, "min", 0, values->count, values->least);
    table_count_if(table, "max", 0, values->count, values->most);
    table_percent_if(table, "running_percent", 0, event->enabled_ns,
                     percent_of(event->running_ns, event->enabled_ns));
    table_real_if(table, "ratio", COLUMN_FINE, ratio, ratio ? ratio->value : 0);
    table_text(table, "ratio_name", 0, ratio ? ratio->name : NULL);
    table_text(table, "reason", 0, event->reason);
    table_id_if(table, "group", 0, group_of(event), group_of(event));
    table_end_row(table);
}

static void put_ratio(struct table *table, const struct ratio *ratio)
{
    table_text(table, "name", 0, ratio->name);
    table_real(table, "value", COLUMN_FINE, ratio->value);
    table_text(table, "numerator", 0, ratio->numerator->name);
    table_text(table, "denominator", 0, ratio->denominator->name);
    table_boolean(table, "estimate", 0, is_estimate(ratio));
    table_boolean(table, "across_passes", 0, is_across_passes(ratio));
    table_end_row(table);
}

static void add_tables_for_programs(struct measurement *measurement, const struct ratios *ratios)
{
    const struct stat_event none = {0};
    struct answer *answer = &measurement->answer;
    struct table *counts = answer_add_table(answer, "counts");
    put_count(table_blank_row(counts), &none, NULL);
    vector_for_each (event, &measurement->events)
        put_count(counts, event, first_ratio(ratios, event));
    for (size_t i = 0; i < measurement->time_count; i++)
        put_count(counts, &measurement->times[i], NULL);
    struct table *table = answer_add_table(answer, "ratios");
    put_ratio(table_blank_row(table), &(struct ratio){&none, &none});
    vector_for_each (ratio, ratios)
        put_ratio(table, ratio);
    answer->main_table = counts;
}

static const char *figure_of(const struct stat_event *event, struct arena *arena)
{
    uint64_t value = series_rounded_mean(&event->values);
    if (!event->values.count)
        return event_status(event);
    const char *mark = event_is_estimate(event) ? "~" : "";
    if (event_is_clock(event))
        return arena_format(arena, "%s%s.%03u ms", mark, format_count(value / NS_PER_MS).text,
                            (unsigned)(value % NS_PER_MS / NS_PER_US));
    // Something that happened must not look as if it never did.
    if (!value && event->values.sum)
        return arena_format(arena, "%s%.2g", mark, series_mean(&event->values));
    return arena_format(arena, "%s%s", mark, format_count(value).text);
}

static void describe(const struct measurement *measurement, const struct stat_event *event,
                     const struct ratios *ratios, struct buffer *out)
{
    double running_percent = percent_of(event->running_ns, event->enabled_ns);
    if (event_is_estimate(event) && event->some_cores_only)
        buffer_printf(out, "; of %.1f%% of the time, not scaled", minimum(running_percent, 99.9));
    else if (event_is_estimate(event))
        buffer_printf(out, "; estimate from %.1f%% of the time", minimum(running_percent, 99.9));
    else if (event->values.count && event->running_ns < event->enabled_ns)
        buffer_printf(out, "; on its kind of core for %.1f%% of the time", running_percent);
    if (event->values.count && event_is_narrowed(event))
        buffer_append_text(out, "; user mode only");
    if (event->values.count && event->source && measurement->options->plan.whole_system) {
        if (event_is_clock(event))
            buffer_append_text(out, "; with idle time");
        if (event->source->cpu_wide_only && event->source->description)
            buffer_printf(out, "; %s", event->source->description);
    }
    vector_for_each (ratio, ratios)
        if (ratio->numerator == event)
            buffer_printf(out, "; %s%.2f%s %s%s", is_estimate(ratio) ? "~" : "", ratio->value,
                          ratio->is_percent ? "%" : "", ratio->description,
                          is_across_passes(ratio) ? ", across passes" : "");
}

static void put_line(struct measurement *measurement, struct table *table,
                     const struct stat_event *event, const struct ratios *ratios)
{
    struct arena *arena = &measurement->answer.arena;
    bool is_repeated = measurement->run_count > 1;
    AUTO_VECTOR struct buffer notes = {0};
    describe(measurement, event, ratios, &notes);
    table_text(table, "source", 0, event->name);
    table_text(table, "value", 0,
               arena_format(arena, "%*s", FIGURE_WIDTH, figure_of(event, arena)));
    table_heading(table, table_name(table, "%*s", FIGURE_WIDTH, is_repeated ? "mean" : "value"));
    table_text(table, "spread", is_repeated ? 0 : COLUMN_HIDDEN,
               has_spread(&event->values)
                   ? arena_format(arena, "%6.2f%%", spread_percent(&event->values))
                   : NULL);
    table_heading(table, " spread");
    table_id_if(table, "pass", measurement->pass_count > 1 ? COLUMN_SPARSE : COLUMN_HIDDEN,
                has_own_pass(event), event->pass);
    table_id_if(table, "group",
                measurement->options->requested.group_count ? COLUMN_SPARSE : COLUMN_HIDDEN,
                group_of(event), group_of(event));
    table_text_copy(table, "notes", 0, notes.count ? buffer_text(&notes) + 2 : NULL);
    table_heading(table, "");
    table_end_row(table);
}

static void add_table_for_people(struct measurement *measurement, const struct ratios *ratios)
{
    struct table *table = answer_add_table(&measurement->answer, "counts");
    vector_for_each (event, &measurement->events)
        if (!event->is_for_topdown)
            put_line(measurement, table, event, ratios);
    for (size_t i = 0; i < measurement->time_count; i++)
        put_line(measurement, table, &measurement->times[i], ratios);
}

void measurement_report(struct measurement *measurement)
{
    AUTO_VECTOR struct ratios ratios = {0};
    find_ratios(measurement, &ratios);
    if (measurement->options->for_people)
        add_table_for_people(measurement, &ratios);
    else
        add_tables_for_programs(measurement, &ratios);
    if (measurement->topdown.count)
        measurement_report_topdown(measurement);
}
