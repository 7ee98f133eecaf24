// The table of `kerntide stat --topdown`, with a row for each kind of core.
#include "stat/measurement.h"

static void add_columns(const struct measurement *measurement, struct table *table)
{
    bool is_hybrid = measurement->topdown.count > 1;
    const struct column columns[] = {
        {"pmu", COLUMN_TEXT},
        {"slots", COLUMN_COUNT},
        {"retiring_percent", COLUMN_PERCENT, 0, "retiring"},
        {"bad_speculation_percent", COLUMN_PERCENT, 0, "bad speculation"},
        {"frontend_bound_percent", COLUMN_PERCENT, 0, "frontend bound"},
        {"backend_bound_percent", COLUMN_PERCENT, 0, "backend bound"},
        {"smt_contention_percent", COLUMN_PERCENT,
         measurement->topdown.items->has_smt_contention ? 0 : COLUMN_HIDDEN, "SMT contention"},
        {"running_percent", COLUMN_PERCENT,
         is_hybrid && !measurement->options->plan.whole_system ? 0 : COLUMN_HIDDEN, "of the time"},
        {"mode", COLUMN_TEXT, COLUMN_HIDDEN},
        {"status", COLUMN_TEXT},
    };
    for (size_t i = 0; i < ARRAY_COUNT(columns); i++)
        vector_push(&table->columns, columns[i]);
}

static void put_row(struct table *table, const struct topdown_method *method,
                    const struct stat_event *events)
{
    double counts[MAX_TOPDOWN_EVENTS];
    for (size_t i = 0; i < method->event_count; i++)
        counts[i] = series_mean(&events[i].values);
    struct topdown_shares shares;
    bool has_shares = topdown_compute(method, counts, &shares);
    table_put_text(table, method->pmu);
    table_put_integer_if(table, events->values.count, (uint64_t)llround(shares.slots));
    for (size_t i = 0; i < TOPDOWN_CATEGORIES; i++)
        table_put_real_if(table,
                          has_shares && (i != TOPDOWN_SMT_CONTENTION || method->has_smt_contention),
                          100 * shares.fractions[i]);
    table_put_real_if(table, events->enabled_ns,
                      percent_of(events->running_ns, events->enabled_ns));
    table_put_text(table, event_mode(events));
    table_put_text(table, event_status(events));
}

void measurement_report_topdown(struct measurement *measurement)
{
    struct table *table = answer_add_table(&measurement->answer, "topdown");
    table->title = "Top-down: what became of the pipeline's slots";
    add_columns(measurement, table);
    const struct stat_event *events = measurement->events.items;
    while (!events->is_for_topdown)
        events++;
    vector_for_each (method, &measurement->topdown) {
        put_row(table, method, events);
        events += method->event_count;
    }
}
