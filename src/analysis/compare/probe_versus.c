#include <math.h>

#include "analysis/compare/probe_comparison.h"
#include "analysis/compare/totals.h"
#include "base/memory.h"
#include "base/text.h"

// With one run a side, fewer passes than this say too little of how they vary.
#define MIN_TESTED_PASSES 30
// A median is known only to within its bucket, equally in every run. This is the relative standard
// deviation of the difference of two medians in the widest bucket.
#define BUCKET_ERROR 0.025
// The most that a median is taken to drift between sets, as a standard deviation.
#define MAX_MEDIAN_DRIFT 0.08

enum quantity {
    QUANTITY_TIME,
    QUANTITY_COUNT,
    QUANTITY_AVERAGE,
    QUANTITY_MEDIAN,
    QUANTITY_LIMIT,
};

// One quantity of one probe, over the runs of a side that have it.
struct series {
    VECTOR(double) values;
    double least_variance;
    uint64_t passes;
};

struct finding {
    bool has_base, has_new, has_interval;
    struct change change;
};

struct tested_probe {
    const struct compared_probe *probe;
    struct finding findings[QUANTITY_LIMIT];
};

static void series_deinit(struct series *series)
{
    vector_deinit(&series->values);
}

struct estimate {
    double value, error;
};

static struct estimate estimate_of(const struct probe_run *run, enum quantity quantity)
{
    switch (quantity) {
    case QUANTITY_TIME:
        return (struct estimate){run->total_us, (double)run->count * run->average_error_us};
    case QUANTITY_COUNT:
        return (struct estimate){(double)run->count, 0};
    case QUANTITY_AVERAGE:
        return (struct estimate){probe_run_average_us(run), run->average_error_us};
    default:
        return (struct estimate){run->median_us, run->median_error_us};
    }
}

static void series_init(struct series *series, enum quantity quantity, const struct probe_run *run,
                        const struct probe_run *end)
{
    *series = (struct series){0};
    for (; run < end; run++) {
        if (!run->modes || (quantity >= QUANTITY_AVERAGE && !run->count))
            continue;
        struct estimate estimate = estimate_of(run, quantity);
        vector_push(&series->values, estimate.value);
        series->passes += run->count;
        series->least_variance += estimate.error * estimate.error;
    }
    series->least_variance /= fmax(1, (double)series->values.count);
}

static double series_sum(const struct series *series)
{
    double sum = 0;
    vector_for_each (value, &series->values)
        sum += *value;
    return sum;
}

static bool is_constant(const struct series *series)
{
    vector_for_each (value, &series->values)
        if (*value != series->values.items[0])
            return false;
    return true;
}

// A side without passes is taken to be as uncertain as one pass of the other.
static struct side side_of(const struct series *series, const struct series *other)
{
    double one_pass = other->passes ? series_sum(other) / (double)other->passes : 0;
    return (struct side){series->values.items, series->values.count, 0,
                         series->passes ? series->least_variance : one_pass * one_pass};
}

static bool has_too_few_passes(const struct series *base, const struct series *new)
{
    uint64_t fewest = minimum(base->passes ?: new->passes, new->passes ?: base->passes);
    return base->values.count == 1 && new->values.count == 1 && fewest < MIN_TESTED_PASSES;
}

// A probe's time includes waits for a CPU. Returns the most that such waits can have added on the
// `own` side beyond the other side, assuming that the probe had its even share of them.
static double time_lost_to_load(struct cpu_waits own, struct cpu_waits other,
                                const struct series *series, double mean, enum quantity quantity)
{
    double lost_us = fmax(0, own.ready_ns - other.ready_ns) / NS_PER_US;
    if (quantity == QUANTITY_AVERAGE)
        lost_us *= (double)series->values.count / fmax(1, (double)series->passes);
    return fmin(lost_us, mean * fmax(0, 1 - other.stretch / own.stretch));
}

static struct finding find(struct interval_maker *maker, const struct compared_probe *probe,
                           enum quantity quantity, size_t first_new, struct load load)
{
    const struct probe_run *runs = probe->runs.items;
    CLEANUP(series_deinit) struct series base;
    CLEANUP(series_deinit) struct series new;
    series_init(&base, quantity, runs, runs + first_new);
    series_init(&new, quantity, runs + first_new, runs + probe->runs.count);
    struct finding finding = {base.values.count, new.values.count};
    struct change *change = &finding.change;
    change->base_mean = series_sum(&base) / fmax(1, (double)base.values.count);
    change->new_mean = series_sum(&new) / fmax(1, (double)new.values.count);
    if (!finding.has_base || !finding.has_new)
        return finding;
    // Counts are exact, so where no run differs from its side's others there is nothing to test.
    if (quantity == QUANTITY_COUNT && is_constant(&base) && is_constant(&new)) {
        change->verdict = change->new_mean > change->base_mean   ? VERDICT_SLOWER
                          : change->new_mean < change->base_mean ? VERDICT_FASTER
                                                                 : VERDICT_SAME;
    } else if (!has_too_few_passes(&base, &new)) {
        struct side before = side_of(&base, &new), after = side_of(&new, &base);
        if (quantity == QUANTITY_TIME || quantity == QUANTITY_AVERAGE) {
            before.unseen =
                time_lost_to_load(load.new, load.base, &new, change->new_mean, quantity);
            after.unseen =
                time_lost_to_load(load.base, load.new, &base, change->base_mean, quantity);
        }
        *change = estimate_change(maker, before, after);
        finding.has_interval = true;
    }
    return finding;
}

static bool has_changed(const struct tested_probe *tested)
{
    for (enum quantity quantity = 0; quantity < QUANTITY_LIMIT; quantity++) {
        enum verdict verdict = tested->findings[quantity].change.verdict;
        if (verdict == VERDICT_SLOWER || verdict == VERDICT_FASTER)
            return true;
    }
    return false;
}

static double time_moved(const struct tested_probe *tested)
{
    const struct change *time = &tested->findings[QUANTITY_TIME].change;
    return fabs(time->new_mean - time->base_mean);
}

static int compare_probes(const void *left, const void *right)
{
    const struct tested_probe *a = left, *b = right;
    int order = three_way(has_changed(b), has_changed(a));
    order = order ?: three_way(time_moved(b), time_moved(a));
    return order ?: three_way(a->probe, b->probe);
}

static void put_finding(struct table *table, const struct finding *finding, enum quantity quantity,
                        unsigned flags)
{
    // Of each quantity: the names of its columns, then what text calls them.
    static const struct {
        const char *base, *new, *change, *low, *high, *verdict;
        const char *base_heading, *new_heading, *verdict_heading;
    } all_names[QUANTITY_LIMIT] = {
        [QUANTITY_TIME] = {"base_ms", "new_ms", "change_percent", "low", "high", "verdict"},
        [QUANTITY_COUNT] = {"base_count", "new_count", "count_change_percent", "count_low",
                            "count_high", "count_verdict", NULL, NULL, "passes"},
        [QUANTITY_AVERAGE] = {"base_average_us", "new_average_us", "average_change_percent",
                              "average_low", "average_high", "average_verdict", "base_us", "new_us",
                              "each"},
        [QUANTITY_MEDIAN] = {"base_median_us", "new_median_us", "median_change_percent",
                             "median_low", "median_high", "median_verdict", "base_us", "new_us",
                             "verdict"},
    };
    __auto_type names = &all_names[quantity];
    struct change change = finding->change;
    struct change_cells cells = change_cells(change, finding->has_new, finding->has_interval);
    double unit = quantity == QUANTITY_TIME ? 1000 : 1;
    bool counts = quantity == QUANTITY_COUNT;
    unsigned of_mean = flags | (counts ? 0 : COLUMN_FINE);
    unsigned of_change = flags | (counts ? COLUMN_HIDDEN : COLUMN_SIGNED);
    table_real_if(table, names->base, of_mean, finding->has_base, change.base_mean / unit);
    table_heading(table, names->base_heading);
    table_real_if(table, names->new, of_mean, finding->has_new, change.new_mean / unit);
    table_heading(table, names->new_heading);
    table_put(table, (struct column){names->change, COLUMN_PERCENT, of_change, "change"},
              cells.change);
    table_put(table, (struct column){names->low, COLUMN_PERCENT, of_change, "low"}, cells.low);
    table_put(table, (struct column){names->high, COLUMN_PERCENT, of_change, "high"}, cells.high);
    table_text(table, names->verdict, flags,
               counts && change.verdict == VERDICT_SLOWER   ? "more"
               : counts && change.verdict == VERDICT_FASTER ? "fewer"
                                                            : verdict_names[change.verdict]);
    table_heading(table, names->verdict_heading);
}

// The first table has every column. That is too wide for text, so the other two repeat the columns
// that text hides in the first.
static const struct layout {
    const char *name, *title;
    enum quantity first, last_shown, last;
    const char *charted[2];
} layouts[] = {
    {"comparison",
     "Time in a run",
     QUANTITY_TIME,
     QUANTITY_TIME,
     QUANTITY_MEDIAN,
     {"base_ms", "new_ms"}},
    {"passes",
     "How many passes, and the average of one",
     QUANTITY_COUNT,
     QUANTITY_AVERAGE,
     QUANTITY_AVERAGE,
     {"base_average_us", "new_average_us"}},
    {"medians",
     "The median pass, which a few long ones do not move",
     QUANTITY_MEDIAN,
     QUANTITY_MEDIAN,
     QUANTITY_MEDIAN,
     {"base_median_us", "new_median_us"}},
};

static void put_probe(const struct probe_comparison *comparison, const struct tested_probe *tested,
                      const struct layout *layout, struct table *table)
{
    probe_comparison_put_keys(comparison, tested->probe, table);
    for (enum quantity quantity = layout->first; quantity <= layout->last; quantity++)
        put_finding(table, &tested->findings[quantity], quantity,
                    quantity <= layout->last_shown ? 0 : COLUMN_HIDDEN);
    table_end_row(table);
}

static struct table *add_table(const struct probe_comparison *comparison,
                               const struct tested_probe *tested, const struct layout *layout,
                               struct answer *answer)
{
    struct table *table = answer_add_table(answer, layout->name);
    table->title = layout->title;
    table->chart = (struct chart){"name", {layout->charted[0], layout->charted[1]}, true};
    put_probe(comparison, &(struct tested_probe){&(struct compared_probe){0}}, layout,
              table_blank_row(table));
    for (size_t i = 0; i < comparison->probes.count; i++)
        put_probe(comparison, &tested[i], layout, table);
    return table;
}

static void explain(const struct probe_comparison *comparison, const struct tested_probe *tested,
                    struct versus_request request, struct answer *answer)
{
    size_t untested = 0;
    for (size_t i = 0; i < comparison->probes.count; i++) {
        const struct finding *time = &tested[i].findings[QUANTITY_TIME];
        untested += time->has_base && time->has_new && !time->has_interval;
    }
    describe_sides(comparison->common, request, comparison->probes.count, "probe",
                   "the spread of passes", answer);
    if (untested)
        answer_warn(answer,
                    "%s probe%s had under %d passes, too few to tell a change by without more runs",
                    format_count(untested).text, plural(untested), MIN_TESTED_PASSES);
}

// The state of caches and memory can hold for a whole set of runs and then change, which moves all
// of a probe's passes while its runs still agree. Passes that are as short as they ever get do not
// wait for memory, and are spared.
static double median_drift(const struct compared_probe *probe)
{
    double slack = 0;
    vector_for_each (run, &probe->runs)
        slack = fmax(slack, run->median_slack);
    return fmin(slack, MAX_MEDIAN_DRIFT);
}

static void test_probes(const struct probe_comparison *comparison, struct versus_request request,
                        enum quantity quantity, struct tested_probe *tested)
{
    size_t count = comparison->probes.count;
    CLEANUP(interval_maker_deinit)
    struct interval_maker maker = versus_interval_maker(
        comparison->common, request, ROWS_ALPHA / (double)(count * QUANTITY_LIMIT));
    if (quantity == QUANTITY_COUNT) {
        maker.drift = 0;
        maker.wanders = false;
    }
    double drift = maker.drift;
    struct load load = find_load(comparison->common, request);
    for (size_t i = 0; i < count; i++) {
        const struct compared_probe *probe = tested[i].probe = &comparison->probes.items[i];
        if (quantity == QUANTITY_MEDIAN)
            maker.drift = add_in_quadrature(add_in_quadrature(drift, BUCKET_ERROR),
                                            maker.wanders ? median_drift(probe) : 0);
        tested[i].findings[quantity] = find(&maker, probe, quantity, request.first_new, load);
    }
}

void add_probes_versus(const struct probe_comparison *comparison, struct versus_request request,
                       uint64_t row_limit, struct answer *answer, struct slowdown *worst)
{
    size_t count = comparison->probes.count;
    AUTO_FREE struct tested_probe *tested = allocate(count, sizeof(*tested));
    for (enum quantity quantity = 0; quantity < QUANTITY_LIMIT; quantity++)
        test_probes(comparison, request, quantity, tested);
    qsort(tested, count, sizeof(*tested), compare_probes);

    add_totals(comparison->common, request, NULL, answer, worst);
    enum quantity gated = comparison->has_partial_run ? QUANTITY_AVERAGE : QUANTITY_TIME;
    for (size_t i = 0; i < count; i++)
        slowdown_note(worst,
                      arena_format(&answer->arena, "%sthe probe %s",
                                   comparison->has_partial_run ? "a pass of " : "",
                                   tested[i].probe->name),
                      tested[i].findings[gated].change);
    size_t first_table = answer->tables.count;
    for (size_t i = 0; i < ARRAY_COUNT(layouts); i++)
        table_truncate(add_table(comparison, tested, &layouts[i], answer), row_limit);
    answer->main_table = answer->tables.items[first_table];
    explain(comparison, tested, request, answer);
}
