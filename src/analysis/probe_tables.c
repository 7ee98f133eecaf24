#include "analysis/probes.h"
#include "base/suggest.h"
#include "base/text.h"

#define BUCKETS_A_BAR 4
#define LONGEST_BAR 40
#define MAX_NAMED_IN_WARNING 5

static const char *label_of(const struct probe_total *total)
{
    return *total->description ? total->description : total->first->name;
}

static const struct probe_total no_total = {&(const struct trace_probe){.thread = "", .binary = ""},
                                            ""};

static bool has_functions(const struct probe_query *query)
{
    for (size_t i = 0; i < query->row_count; i++)
        if (*query->rows[i].binary)
            return true;
    return false;
}

struct probe_layout {
    enum probe_detail detail;
    bool has_functions;
    struct trace_tick_rate rate;
};

static void put_identity(struct table *table, const struct probe_layout *layout, unsigned flags,
                         const struct probe_total *total)
{
    const struct trace_probe *row = total->first;
    enum probe_detail detail = layout->detail;
    table_text(table, "name", COLUMN_HIDDEN, row->name);
    table_text(table, "module", layout->has_functions ? COLUMN_LABEL | flags : COLUMN_HIDDEN,
               probe_row_module(row));
    if (detail == DETAIL_PROCESS || detail == DETAIL_THREAD) {
        table_text(table, "process", COLUMN_LABEL | flags, row->owner);
        table_id_if(table, "pid", detail == DETAIL_THREAD ? COLUMN_HIDDEN : 0, row->pid, row->pid);
    }
    if (detail == DETAIL_THREAD) {
        table_text(table, "thread", COLUMN_LABEL | flags, *row->thread ? row->thread : NULL);
        table_id_if(table, "tid", 0, row->tid, row->tid);
    }
    if (detail == DETAIL_CPU)
        table_id_if(table, "cpu", 0, row->cpu != UINT32_MAX, row->cpu);
    table_text(table, "description", COLUMN_LABEL | flags, label_of(total));
    table_heading(table, "probe");
}

static void put_figures(struct table *table, const struct probe_layout *layout,
                        const struct probe_total *total)
{
    const struct kt_probe_summary *summary = &total->summary;
    const struct {
        const char *cycles, *heading, *us;
        uint64_t value;
    } ranks[] = {{"min_cycles", "min", "min_us", summary->minimum},
                 {"median_cycles", "median", "median_us", summary->median},
                 {"p99_cycles", "99%", "p99_us", summary->percentile_99},
                 {"max_cycles", "max", "max_us", summary->maximum}};
    bool timed = layout->rate.ticks_per_second;
    double average = summary->count ? (double)summary->total / (double)summary->count : 0;
    put_identity(table, layout, 0, total);
    table_count(table, "count", 0, summary->count);
    table_real_if(table, "total_us", 0, timed, ticks_to_us((double)summary->total, layout->rate));
    table_real_if(table, "average_us", COLUMN_FINE, timed && summary->count,
                  ticks_to_us(average, layout->rate));
    // A timed function is far longer than a cycle.
    unsigned of_cycles = layout->has_functions ? COLUMN_HIDDEN : 0;
    table_count(table, "total_cycles", of_cycles, summary->total);
    table_real_if(table, "average_cycles", of_cycles, summary->count, average);
    for (size_t i = 0; i < ARRAY_COUNT(ranks); i++) {
        uint64_t value = ranks[i].value;
        table_count_if(table, ranks[i].cycles, of_cycles,
                       value != (summary->count ? UINT64_MAX : 0), value);
        table_heading(table, ranks[i].heading);
        table_real_if(table, ranks[i].us,
                      (of_cycles ^ COLUMN_HIDDEN) | (of_cycles ? COLUMN_FINE : 0),
                      timed && summary->count, ticks_to_us((double)value, layout->rate));
    }
    if (layout->has_functions) {
        bool is_function = *total->first->binary && summary->count;
        double taken_off = (double)(total->own_ticks + total->nested_ticks);
        table_real_if(table, "overhead_us", COLUMN_FINE, is_function,
                      ticks_to_us(taken_off / (double)(summary->count ?: 1), layout->rate));
        table_count(table, "unfinished", COLUMN_SPARSE, total->unfinished);
    }
    table_end_row(table);
}

static struct table *add_figures(const struct probe_layout *layout,
                                 const struct probe_totals *totals, struct answer *answer)
{
    struct table *table = answer_add_table(answer, "probes");
    table->chart = (struct chart){"description", {"total_us"}};
    put_figures(table_blank_row(table), layout, &no_total);
    vector_for_each (total, totals)
        put_figures(table, layout, *total);
    return table;
}

static uint64_t bar_count(const struct kt_probe_record *record, unsigned first_bucket)
{
    uint64_t count = 0;
    for (unsigned i = 0; i < BUCKETS_A_BAR; i++)
        count += record->buckets[first_bucket + i];
    return count;
}

static void put_bar(struct table *table, const struct probe_layout *layout,
                    const struct probe_total *total, uint64_t from, uint64_t to, uint64_t count)
{
    static const char marks[LONGEST_BAR + 1] = "########################################";
    double share = minimum((double)count / (double)(total->summary.count ?: 1), 1.0);
    put_identity(table, layout, COLUMN_DITTO, total);
    table_count(table, "from_cycles", 0, from);
    table_count(table, "to_cycles", 0, to);
    table_count(table, "count", 0, count);
    table_percent(table, "percent", 0, percent_of(count, total->summary.count));
    table_text(table, "bar", COLUMN_LABEL,
               marks + LONGEST_BAR - (size_t)(share * LONGEST_BAR + 0.5));
    table_heading(table, "");
    table_end_row(table);
}

// The buckets that the probe's own cost takes to zero make one bar.
static void put_bars(struct table *table, const struct probe_layout *layout,
                     const struct probe_total *total)
{
    uint64_t passes = total->summary.count, own = (total->own_ticks + passes / 2) / passes;
    uint64_t count = 0, from = 0;
    for (unsigned i = 0; i < KT_PROBE_BUCKETS; i += BUCKETS_A_BAR) {
        uint64_t to = kt_less_(kt_bucket_start_(i + BUCKETS_A_BAR), own);
        count += bar_count(&total->record, i);
        if (count && to) {
            put_bar(table, layout, total, from, to - 1, count);
            count = 0;
        }
        from = to;
    }
}

static struct table *add_histogram(const struct probe_layout *layout,
                                   const struct probe_totals *totals, struct answer *answer)
{
    struct table *table = answer_add_table(answer, "histogram");
    put_bar(table_blank_row(table), layout, &no_total, 0, 0, 0);
    vector_for_each (total, totals)
        if ((*total)->summary.count)
            put_bars(table, layout, *total);
    return table;
}

static void add_calibration(const struct probe_query *query, struct answer *answer)
{
    // The latest cost of a selected row, which an extract keeps too; or else the latest of any.
    uint64_t costs[2] = {0};
    bool is_of_selection[2] = {0};
    for (const struct trace_probe *row = query->rows; row < query->rows + query->row_count; row++) {
        bool fast = row->fast;
        bool is_selected = !query->selection || selection_has_probe(query->selection, row);
        if (row->pair_cost && !*row->binary && (is_selected || !is_of_selection[fast])) {
            costs[fast] = row->pair_cost;
            is_of_selection[fast] = is_selected;
        }
    }
    struct table *table = answer_add_table(answer, "calibration");
    table->is_record = true;
    table_count_if(table, "cycles_per_second", 0, query->rate.ticks_per_second,
                   query->rate.ticks_per_second);
    for (size_t fast = 0; fast < ARRAY_COUNT(costs); fast++)
        table_real_if(table, fast ? "fast_pair_cycles" : "pair_cycles",
                      costs[fast] ? 0 : COLUMN_HIDDEN, costs[fast],
                      (double)costs[fast] / KT_COST_UNIT);
    table_count_if(table, "system_clock_hz", 0, query->rate.system_clock_hz,
                   query->rate.system_clock_hz);
    table_boolean(table, "invariant", COLUMN_HIDDEN, query->rate.invariant);
    table_end_row(table);
}

static bool is_too_short(const struct probe_total *total)
{
    return !*total->first->binary && kt_is_too_short_(&total->summary, total->pair_cost);
}

// The probes' cost varies by about half from call to call, which swamps a shorter function.
static bool is_too_short_a_function(const struct probe_total *total)
{
    const unsigned fraction = 2;
    return *total->first->binary && total->summary.count &&
           total->summary.median * total->summary.count <
               (total->own_ticks + total->nested_ticks) / fraction;
}

static bool has_unfinished(const struct probe_total *total)
{
    return total->unfinished;
}

static bool is_skewed(const struct probe_total *total)
{
    const struct kt_probe_summary *summary = &total->summary;
    return summary->count && summary->total / summary->count >
                                 2 * summary->percentile_99 + total->pair_cost / KT_COST_UNIT;
}

void warn_of_named_probes(const struct text_vector *names, const char *text, struct answer *answer)
{
    AUTO_VECTOR struct buffer list = {0};
    for (size_t i = 0; i < names->count && i < MAX_NAMED_IN_WARNING; i++)
        buffer_printf(&list, "%s%s", list.count ? ", " : "", names->items[i]);
    if (names->count > MAX_NAMED_IN_WARNING)
        buffer_printf(&list, " and %zu more", names->count - MAX_NAMED_IN_WARNING);
    if (names->count)
        answer_warn(answer, "%s: %s", buffer_text(&list), text);
}

static void warn_of_probes(const struct probe_totals *totals,
                           bool (*test)(const struct probe_total *), const char *text,
                           struct answer *answer)
{
    CLEANUP(string_pool_deinit) struct string_pool names = {0};
    vector_for_each (total, totals)
        if (test(*total))
            string_pool_id(&names, (*total)->first->name);
    warn_of_named_probes(&names.texts, text, answer);
}

void add_probe_warnings(const struct probe_query *query, const struct probe_totals *totals,
                        struct answer *answer)
{
    warn_of_probes(
        totals, is_too_short,
        "too short to measure well, since a probe costs more than the region and changes "
        "how it runs; put the probe around more work",
        answer);
    warn_of_probes(
        totals, is_too_short_a_function,
        "most calls are too short to measure well, since the probes cost more than twice "
        "as much; trust the count, and time a caller or sample it",
        answer);
    warn_of_probes(totals, has_unfinished,
                   "some calls did not return while they were recorded, as after an exception, a "
                   "longjmp or an exit; they are under unfinished, and in no other figure",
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

struct error *probe_query_check_names(const struct probe_query *query)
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
    TRY(probe_query_check_names(query));
    CLEANUP(probe_totals_deinit) struct probe_totals totals;
    probe_totals_init(&totals, query);
    const struct probe_layout layout = {query->detail, has_functions(query), query->rate};
    struct table *main_table = add_figures(&layout, &totals, answer);
    if (histogram)
        main_table = add_histogram(&layout, &totals, answer);
    add_calibration(query, answer);
    answer->main_table = main_table;
    add_probe_warnings(query, &totals, answer);
    return NULL;
}
