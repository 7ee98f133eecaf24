#include "analysis/probes.h"
#include "base/suggest.h"
#include "base/text.h"

#define BUCKETS_A_BAR 4
#define LONGEST_BAR 40
#define MAX_NAMED_IN_WARNING 5

static void put_id(struct table *table, uint64_t id, uint64_t none)
{
    if (id == none)
        table_put_null(table);
    else
        table_put_integer(table, id);
}

static const char *label_of(const struct probe_total *total)
{
    return *total->description ? total->description : total->first->name;
}

static void add_identity_columns(struct table *table, enum probe_detail detail, unsigned flags)
{
    table_add_column(table, "name", COLUMN_TEXT, COLUMN_HIDDEN);
    table_add_column(table, "module", COLUMN_TEXT, COLUMN_HIDDEN);
    if (detail == DETAIL_PROCESS || detail == DETAIL_THREAD) {
        table_add_column(table, "process", COLUMN_TEXT, COLUMN_LABEL | flags);
        table_add_column(table, "pid", COLUMN_ID, detail == DETAIL_THREAD ? COLUMN_HIDDEN : 0);
    }
    if (detail == DETAIL_THREAD) {
        table_add_column(table, "thread", COLUMN_TEXT, COLUMN_LABEL | flags);
        table_add_column(table, "tid", COLUMN_ID, 0);
    }
    if (detail == DETAIL_CPU)
        table_add_column(table, "cpu", COLUMN_ID, 0);
    table_add_column(table, "description", COLUMN_TEXT, COLUMN_LABEL | flags);
    vector_last(&table->columns)->heading = "probe";
}

static void put_identity(struct table *table, enum probe_detail detail,
                         const struct probe_total *total)
{
    const struct trace_probe *row = total->first;
    table_put_text(table, row->name);
    table_put_text(table, row->pid ? NULL : row->owner);
    if (detail == DETAIL_PROCESS || detail == DETAIL_THREAD) {
        table_put_text(table, row->owner);
        put_id(table, row->pid, 0);
    }
    if (detail == DETAIL_THREAD) {
        table_put_text(table, *row->thread ? row->thread : NULL);
        put_id(table, row->tid, 0);
    }
    if (detail == DETAIL_CPU)
        put_id(table, row->cpu, UINT32_MAX);
    table_put_text(table, label_of(total));
}

static struct table *add_figures(const struct probe_query *query, const struct probe_totals *totals,
                                 struct answer *answer)
{
    static const struct {
        const char *cycles, *heading, *us;
    } ranks[] = {{"min_cycles", "min", "min_us"},
                 {"median_cycles", "median", "median_us"},
                 {"p99_cycles", "99%", "p99_us"},
                 {"max_cycles", "max", "max_us"}};
    struct table *table = answer_add_table(answer, "probes");
    table->chart = (struct chart){"description", {"total_us"}};
    add_identity_columns(table, query->detail, 0);
    table_add_column(table, "count", COLUMN_COUNT, 0);
    table_add_column(table, "total_us", COLUMN_REAL, 0);
    table_add_column(table, "average_us", COLUMN_REAL, COLUMN_FINE);
    table_add_column(table, "total_cycles", COLUMN_COUNT, 0);
    table_add_column(table, "average_cycles", COLUMN_REAL, 0);
    for (size_t i = 0; i < ARRAY_COUNT(ranks); i++) {
        table_add_column(table, ranks[i].cycles, COLUMN_COUNT, 0);
        vector_last(&table->columns)->heading = ranks[i].heading;
        table_add_column(table, ranks[i].us, COLUMN_REAL, COLUMN_HIDDEN);
    }
    bool timed = query->rate.ticks_per_second;
    vector_for_each (total, totals) {
        const struct kt_probe_summary *summary = &(*total)->summary;
        double average = summary->count ? (double)summary->total / (double)summary->count : 0;
        put_identity(table, query->detail, *total);
        table_put_integer(table, summary->count);
        table_put_real_if(table, timed, ticks_to_us((double)summary->total, query->rate));
        table_put_real_if(table, timed && summary->count, ticks_to_us(average, query->rate));
        table_put_integer(table, summary->total);
        table_put_real_if(table, summary->count, average);
        uint64_t values[] = {summary->minimum, summary->median, summary->percentile_99,
                             summary->maximum};
        for (size_t i = 0; i < ARRAY_COUNT(values); i++) {
            put_id(table, values[i], summary->count ? UINT64_MAX : 0);
            table_put_real_if(table, timed && summary->count,
                              ticks_to_us((double)values[i], query->rate));
        }
    }
    return table;
}

static uint64_t bar_count(const struct kt_probe_record *record, unsigned first_bucket)
{
    uint64_t count = 0;
    for (unsigned i = 0; i < BUCKETS_A_BAR; i++)
        count += record->buckets[first_bucket + i];
    return count;
}

// The buckets that the probe's own cost takes to zero make one bar.
static void put_bars(struct table *table, enum probe_detail detail, const struct probe_total *total)
{
    static const char marks[LONGEST_BAR + 1] = "########################################";
    uint64_t passes = total->summary.count, own = (total->own_ticks + passes / 2) / passes;
    uint64_t count = 0, from = 0;
    for (unsigned i = 0; i < KT_PROBE_BUCKETS; i += BUCKETS_A_BAR) {
        uint64_t to = kt_less_(kt_bucket_start_(i + BUCKETS_A_BAR), own);
        count += bar_count(&total->record, i);
        if (count && to) {
            put_identity(table, detail, total);
            table_put_integer(table, from);
            table_put_integer(table, to - 1);
            table_put_integer(table, count);
            table_put_real(table, percent_of(count, passes));
            double share = minimum((double)count / (double)passes, 1.0);
            table_put_text(table, marks + LONGEST_BAR - (size_t)(share * LONGEST_BAR + 0.5));
            count = 0;
        }
        from = to;
    }
}

static struct table *add_histogram(const struct probe_query *query,
                                   const struct probe_totals *totals, struct answer *answer)
{
    struct table *table = answer_add_table(answer, "histogram");
    add_identity_columns(table, query->detail, COLUMN_DITTO);
    table_add_column(table, "from_cycles", COLUMN_COUNT, 0);
    table_add_column(table, "to_cycles", COLUMN_COUNT, 0);
    table_add_column(table, "count", COLUMN_COUNT, 0);
    table_add_column(table, "percent", COLUMN_PERCENT, 0);
    table_add_column(table, "bar", COLUMN_TEXT, COLUMN_LABEL);
    vector_last(&table->columns)->heading = "";
    vector_for_each (total, totals)
        if ((*total)->summary.count)
            put_bars(table, query->detail, *total);
    return table;
}

static void add_calibration(const struct probe_query *query, struct answer *answer)
{
    uint64_t costs[2] = {0};
    for (size_t i = 0; i < query->row_count; i++)
        if (query->rows[i].pair_cost)
            costs[query->rows[i].fast != 0] = query->rows[i].pair_cost;
    struct table *table = answer_add_table(answer, "calibration");
    table->is_record = true;
    table_add_column(table, "cycles_per_second", COLUMN_COUNT, 0);
    table_add_column(table, "pair_cycles", COLUMN_REAL, costs[0] ? 0 : COLUMN_HIDDEN);
    table_add_column(table, "fast_pair_cycles", COLUMN_REAL, costs[1] ? 0 : COLUMN_HIDDEN);
    table_add_column(table, "system_clock_hz", COLUMN_COUNT, 0);
    table_add_column(table, "invariant", COLUMN_BOOLEAN, COLUMN_HIDDEN);
    put_id(table, query->rate.ticks_per_second, 0);
    for (size_t mode = 0; mode < ARRAY_COUNT(costs); mode++)
        table_put_real_if(table, costs[mode], (double)costs[mode] / KT_COST_UNIT);
    put_id(table, query->rate.system_clock_hz, 0);
    table_put_integer(table, query->rate.invariant != 0);
}

static bool is_too_short(const struct probe_total *total)
{
    return kt_is_too_short_(&total->summary, total->pair_cost);
}

static bool is_skewed(const struct probe_total *total)
{
    const struct kt_probe_summary *summary = &total->summary;
    return summary->count && summary->total / summary->count >
                                 2 * summary->percentile_99 + total->pair_cost / KT_COST_UNIT;
}

static void warn_of_probes(const struct probe_totals *totals,
                           bool (*test)(const struct probe_total *), const char *text,
                           struct answer *answer)
{
    CLEANUP(string_pool_deinit) struct string_pool named = {0};
    AUTO_VECTOR struct buffer list = {0};
    size_t count = 0;
    vector_for_each (total, totals) {
        if (!test(*total) || string_pool_id(&named, (*total)->first->name) <= count)
            continue;
        if (count++ < MAX_NAMED_IN_WARNING)
            buffer_printf(&list, "%s%s", list.count ? ", " : "", (*total)->first->name);
    }
    if (count > MAX_NAMED_IN_WARNING)
        buffer_printf(&list, " and %zu more", count - MAX_NAMED_IN_WARNING);
    if (count)
        answer_warn(answer, "%s: %s", buffer_text(&list), text);
}

void add_probe_warnings(const struct probe_query *query, const struct probe_totals *totals,
                        struct answer *answer)
{
    warn_of_probes(
        totals, is_too_short,
        "too short to measure well, since a probe costs more than the region and changes "
        "how it runs; put the probe around more work",
        answer);
    warn_of_probes(totals, is_skewed,
                   "a few long passes, which may have waited or been preempted, make most of the "
                   "average; see the median, and --histogram",
                   answer);
    if (query->rate.ticks_per_second && !query->rate.invariant)
        answer_warn(answer, "the CPU does not say that its counter is invariant, so microseconds "
                            "may be wrong; fix its speed, or trust only the cycles");
    if (query->selection->narrows & NARROWS_TIME)
        answer_warn(answer,
                    "probes are read about twice a second, so --from and --to are only that "
                    "exact; --probe-events records each pass with its time");
    bool by_cpu = query->detail == DETAIL_CPU || query->selection->narrows & NARROWS_CPUS;
    for (size_t i = 0; by_cpu && i < query->row_count; i++) {
        if (!query->rows[i].pid)
            continue;
        answer_warn(answer, "a program's probes are counted by thread, and have no CPU; use --by "
                            "thread");
        break;
    }
}

static struct error *check_names(const struct probe_query *query)
{
    CLEANUP(string_pool_deinit) struct string_pool known = {0};
    for (size_t i = 0; i < query->row_count; i++)
        string_pool_id(&known, query->rows[i].name);
    vector_for_each (name, &query->names) {
        AUTO_FREE char *near = suggest_names(*name, &known.texts);
        size_t count = known.ids.count;
        if (string_pool_id(&known, *name) <= count)
            continue;
        struct error *err = error_failure("there is no probe '%s'", *name);
        return near ? error_advice(err, "did you mean %s?", near)
                    : error_advice(err, "leave out --probe to list them");
    }
    return NULL;
}

struct error *add_probe_tables(const struct probe_query *query, bool histogram,
                               struct answer *answer)
{
    TRY(check_names(query));
    CLEANUP(probe_totals_deinit) struct probe_totals totals;
    probe_totals_init(&totals, query);
    struct table *main_table = add_figures(query, &totals, answer);
    if (histogram)
        main_table = add_histogram(query, &totals, answer);
    add_calibration(query, answer);
    answer->main_table = main_table;
    add_probe_warnings(query, &totals, answer);
    return NULL;
}
