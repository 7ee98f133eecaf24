// The table of `kerntide stat --topdown`, with a row for each kind of core.
#include "stat/measurement.h"

static void put_row(const struct measurement *measurement, struct table *table,
                    const struct topdown_method *method, const struct stat_event *events)
{
    static const char *const categories[TOPDOWN_CATEGORIES][2] = {
        {"retiring_percent", "retiring"},
        {"bad_speculation_percent", "bad speculation"},
        {"frontend_bound_percent", "frontend bound"},
        {"backend_bound_percent", "backend bound"},
        {"smt_contention_percent", "SMT contention"},
    };
    double counts[MAX_TOPDOWN_EVENTS];
    for (size_t i = 0; i < method->event_count; i++)
        counts[i] = series_mean(&events[i].values);
    struct topdown_shares shares;
    bool has_shares = topdown_compute(method, counts, &shares);
    table_text(table, "pmu", 0, method->pmu);
    table_count_if(table, "slots", 0, events->values.count, (uint64_t)llround(shares.slots));
    for (size_t i = 0; i < TOPDOWN_CATEGORIES; i++) {
        bool applies = i != TOPDOWN_SMT_CONTENTION || method->has_smt_contention;
        table_percent_if(table, categories[i][0], applies ? 0 : COLUMN_HIDDEN,
                         applies && has_shares, 100 * shares.fractions[i]);
        table_heading(table, categories[i][1]);
    }
    bool is_hybrid = measurement->topdown.count > 1;
    table_percent_if(table, "running_percent",
                     is_hybrid && !measurement->options->plan.whole_system ? 0 : COLUMN_HIDDEN,
                     events->enabled_ns, percent_of(events->running_ns, events->enabled_ns));
    table_heading(table, "of the time");
    table_text(table, "mode", COLUMN_HIDDEN, event_mode(events));
    table_text(table, "status", 0, event_status(events));
    table_end_row(table);
}

void measurement_report_topdown(struct measurement *measurement)
{
    struct table *table = answer_add_table(&measurement->answer, "topdown");
    table->title = "Top-down: what became of the pipeline's slots";
    const struct stat_event *events = measurement->events.items;
    while (!events->is_for_topdown)
        events++;
    vector_for_each (method, &measurement->topdown) {
        put_row(measurement, table, method, events);
        events += method->event_count;
    }
}
