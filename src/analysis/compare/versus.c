#include <math.h>

#include "analysis/compare/totals.h"
#include "base/memory.h"
#include "base/text.h"

// A row with fewer samples than this in all the runs could not get a verdict, so it is not counted
// among those tested. Which side they are on plays no part, so this biases nothing.
#define MIN_TESTED_SAMPLES 12
// Samples miss a side's time if they fall short of it by more than both of these.
#define TOLERATED_GAP 0.1
#define TOLERATED_GAP_SAMPLES 2
// However much of the time a row has, this share of the Poisson variance stays as its floor.
#define LEAST_POISSON_SHARE 0.02

// Blocked time is exact, but no two runs block alike. It is given the error that it would have if
// it were sampled with this period.
#define BLOCKED_PERIOD_NS (100 * NS_PER_US)

struct tested_row {
    const struct compared_row *row;
    struct change change;
};

// Means over the runs of one side.
struct sampled_side {
    double period, total;
    struct sample_gap gap;
};

struct sides {
    const struct comparison *comparison;
    struct versus_request request;
    struct sampled_side base, new;
};

static struct sampled_side sampled_side_of(const struct comparison *comparison, size_t first,
                                           size_t end)
{
    struct sampled_side side = {0};
    double runs = (double)(end - first), rows = 0;
    for (size_t i = first; i < end; i++) {
        const struct compared_input *input = &comparison->inputs.items[i];
        rows += input->total.rows / runs;
        side.total += (double)input->total.value / runs;
        side.gap.counted += input->gap.counted / runs;
        side.gap.missing += input->gap.missing / runs;
        side.gap.unexplained += input->gap.unexplained / runs;
    }
    side.gap.missing = fmax(0, side.gap.missing);
    side.gap.unexplained = fmax(0, side.gap.unexplained);
    side.period = comparison->inputs.items[first].is_blocked_time ? BLOCKED_PERIOD_NS
                  : rows > 0                                      ? side.total / rows
                                                                  : 0;
    return side;
}

static struct sides sides_of(const struct comparison *comparison, struct versus_request request)
{
    struct sides sides = {comparison, request, sampled_side_of(comparison, 0, request.first_new),
                          sampled_side_of(comparison, request.first_new, comparison->inputs.count)};
    sides.base.period = sides.base.period > 0 ? sides.base.period : sides.new.period;
    sides.new.period = sides.new.period > 0 ? sides.new.period : sides.base.period;
    return sides;
}

static bool misses_time(const struct sampled_side *side)
{
    return side->gap.unexplained >
           fmax(TOLERATED_GAP * side->gap.counted, TOLERATED_GAP_SAMPLES * side->period);
}

// A timer's samples add up to the CPU time, and chance only divides them among the rows. So the
// count of a large row varies less than a Poisson count does. A lone run keeps the wider floor, as
// nothing else allows for how runs vary.
static struct side side_of(const struct sides *sides, const struct sampled_side *sampled,
                           const double *values, size_t count)
{
    struct side side = {values, count, sampled->period};
    if (sides->comparison->inputs.items[0].is_time && count > 1 && sampled->gap.counted > 0)
        side.period *= fmax(LEAST_POISSON_SHARE, 1 - mean_of(values, count) / sampled->gap.counted);
    return side;
}

static struct change change_of(struct interval_maker *maker, const struct sides *sides,
                               const double *values)
{
    size_t first_new = sides->request.first_new, count = sides->comparison->inputs.count;
    struct side base = side_of(sides, &sides->base, values, first_new);
    struct side new = side_of(sides, &sides->new, values + first_new, count - first_new);
    // Time that the samples missed could belong to any row.
    new.unseen = fmax(0, sides->new.gap.missing - sides->base.gap.missing);
    if (misses_time(&sides->base))
        base.unseen = fmax(0, sides->base.gap.unexplained - sides->new.gap.unexplained);
    struct change change = estimate_change(maker, base, new);
    if (misses_time(&sides->base) || misses_time(&sides->new))
        change_widen(&change, change.low, 1);
    allow_for_cut_runs(sides->comparison, sides->request, &change);
    return change;
}

static void warn_of_missed_time(const struct sampled_side *side, const char *name,
                                struct answer *answer)
{
    if (misses_time(side))
        answer_warn(answer,
                    "the samples of the %s side miss %.0f%% of what it did, so no row of samples "
                    "is called faster; kerntide info tells why",
                    name, 100 * side->gap.missing / side->gap.counted);
}

// Verdicts first, then by how much time moved.
static int compare_rows(const void *left, const void *right)
{
    const struct tested_row *a = left, *b = right;
    return three_way(b->change.verdict != VERDICT_UNCLEAR, a->change.verdict != VERDICT_UNCLEAR)
               ?: three_way(fabs(b->change.new_mean - b->change.base_mean), fabs(a->change.new_mean - a->change.base_mean))
               ?: three_way(a->row, b->row);
}

// Shares are of `whole`.
static void put_row(struct table *table, bool is_time, struct change change, struct change whole)
{
    unsigned unless_time = is_time ? COLUMN_HIDDEN : 0, if_time = unless_time ^ COLUMN_HIDDEN;
    table_real_if(table, "base_ms", if_time, is_time, change.base_mean / (double)NS_PER_MS);
    table_real_if(table, "new_ms", if_time, is_time, change.new_mean / (double)NS_PER_MS);
    table_real(table, "base_value", unless_time, change.base_mean);
    table_real(table, "new_value", unless_time, change.new_mean);
    table_percent_if(table, "base_percent", COLUMN_HIDDEN, whole.base_mean > 0,
                     100 * change.base_mean / whole.base_mean);
    table_percent_if(table, "new_percent", COLUMN_HIDDEN, whole.new_mean > 0,
                     100 * change.new_mean / whole.new_mean);
    put_change(table, change, true);
    table_end_row(table);
}

static struct change sampled_total(const struct sides *sides)
{
    const struct comparison *comparison = sides->comparison;
    CLEANUP(interval_maker_deinit)
    struct interval_maker maker = versus_interval_maker(comparison, sides->request, TOTAL_ALPHA);
    AUTO_FREE double *totals = allocate(comparison->inputs.count, sizeof(*totals));
    for (size_t i = 0; i < comparison->inputs.count; i++)
        totals[i] = (double)comparison->inputs.items[i].total.value;
    return change_of(&maker, sides, totals);
}

// For a timer, `total` is the CPU time of `totals` again, in the columns of the rows.
static void add_total_tables(const struct comparison *comparison, struct versus_request request,
                             struct change total, struct answer *answer, struct slowdown *worst)
{
    bool is_time = comparison->inputs.items[0].is_time, is_shown_already = false;
    if (!comparison->is_further_source) {
        bool is_cpu_time = is_time && !comparison->inputs.items[0].is_blocked_time;
        struct change cpu =
            add_totals(comparison, request, is_cpu_time ? &total : NULL, answer, worst);
        total = is_cpu_time ? cpu : total;
        is_shown_already = is_cpu_time && !answer->main_table->hidden;
    }
    slowdown_note(worst, "the total", total);
    struct table *table = answer_add_table(answer, "total");
    table->title = "Total";
    table->hidden = is_shown_already;
    put_row(table, is_time, total, total);
}

static bool is_tested(const struct comparison *comparison, const struct compared_row *row)
{
    size_t runs = comparison->inputs.count;
    return comparison->inputs.items[0].is_blocked_time
               ? mean_of(row->values, runs) * (double)runs >= MIN_TESTED_SAMPLES * BLOCKED_PERIOD_NS
               : row->samples >= MIN_TESTED_SAMPLES;
}

struct error *add_versus(const struct comparison *comparison, struct versus_request request,
                         struct answer *answer, struct slowdown *worst)
{
    const struct compared_input *first = &comparison->inputs.items[0];
    vector_for_each (input, &comparison->inputs)
        if (input->unit != first->unit)
            return error_failure("%s counts %s and %s counts %s, so no change can be worked out; "
                                 "leave out --vs to set "
                                 "their shares side by side",
                                 first->path, first->unit, input->path, input->unit);
    struct sides sides = sides_of(comparison, request);
    warn_of_missed_time(&sides.base, "old", answer);
    warn_of_missed_time(&sides.new, "new", answer);
    struct change total = sampled_total(&sides);
    add_total_tables(comparison, request, total, answer, worst);

    size_t tested = 0;
    vector_for_each (row, &comparison->rows)
        tested += is_tested(comparison, row);
    CLEANUP(interval_maker_deinit)
    struct interval_maker maker =
        versus_interval_maker(comparison, request, ROWS_ALPHA / (double)(tested ?: 1));
    // A row's error is mostly that of sampling, which a pair of runs does not share.
    maker.paired = false;
    AUTO_VECTOR VECTOR(struct tested_row) rows = {0};
    vector_for_each (row, &comparison->rows) {
        struct change change = change_of(&maker, &sides, row->values);
        if (!is_tested(comparison, row))
            change_widen(&change, 1, 1);
        vector_push(&rows, {row, change});
    }
    vector_sort(&rows, compare_rows);

    struct table *table = answer_add_table(answer, "comparison");
    table->chart = (struct chart){
        (*vector_last(&comparison->grouping->keys))->name,
        {first->is_time ? "base_ms" : "base_value", first->is_time ? "new_ms" : "new_value"},
        .side_by_side = true};
    comparison_put_keys(comparison, NULL, table_blank_row(table));
    put_row(table, first->is_time, total, total);
    vector_for_each (row, &rows) {
        comparison_put_keys(comparison, row->row, table);
        put_row(table, first->is_time, row->change, total);
    }
    describe_sides(comparison, request, tested, "row", "sampling error", answer);
    return NULL;
}
