#include "analysis/compare/probe_comparison.h"
#include "base/memory.h"

// Past this many inputs, text shows the range of each probe's average instead of every column.
#define MAX_INPUTS_IN_TEXT 3

struct ranked_probe {
    const struct compared_probe *probe;
    double total_us;
};

static int costliest_first(const void *left, const void *right)
{
    const struct ranked_probe *a = left, *b = right;
    return three_way(b->total_us, a->total_us) ?: three_way(a->probe, b->probe);
}

// Adds the range of the probe's average over the inputs in which it has passes.
static void put_range(const struct compared_probe *probe, unsigned flags, struct table *table)
{
    static const char *const names[] = {"min_average_us", "median_average_us", "max_average_us"};
    AUTO_VECTOR VECTOR(double) averages = {0};
    const struct probe_run *highest = NULL;
    vector_for_each (run, &probe->runs) {
        if (!run->count)
            continue;
        vector_push(&averages, probe_run_average_us(run));
        if (!highest || probe_run_average_us(run) > probe_run_average_us(highest))
            highest = run;
    }
    vector_sort(&averages, compare_reals);
    const double *sorted = averages.items;
    size_t count = averages.count;
    for (size_t i = 0; i < ARRAY_COUNT(names); i++) {
        // The minimum, median and maximum lie 0, 1 and 2 halves of the way along.
        size_t halves = i * (count - 1);
        table_real_if(table, names[i], COLUMN_FINE | flags, count,
                      count ? (sorted[halves / 2] + sorted[(halves + 1) / 2]) / 2 : 0);
        if (!flags)
            table->chart.values[i] = names[i];
    }
    table_id_if(table, "max_input", flags, highest,
                highest ? (uint64_t)(highest - probe->runs.items) + 1 : 0);
}

static void put_probe(const struct probe_comparison *comparison, const struct compared_probe *probe,
                      struct table *table)
{
    size_t count = comparison->common->inputs.count;
    unsigned flags = count > MAX_INPUTS_IN_TEXT ? COLUMN_HIDDEN : 0;
    probe_comparison_put_keys(comparison, probe, table);
    put_range(probe, flags ^ COLUMN_HIDDEN, table);
    for (size_t i = 0; i < count; i++) {
        struct probe_run run = i < probe->runs.count ? probe->runs.items[i] : (struct probe_run){0};
        const char *label = comparison_input_label(comparison->common, i, table);
        const char *average = table_name(table, "%s average_us", label);
        table_real_if(table, table_name(table, "%s ms", label), flags, run.modes,
                      run.total_us / 1000);
        table_heading(table, table_name(table, "%zu:ms", i + 1));
        table_count_if(table, table_name(table, "%s count", label), flags, run.modes, run.count);
        table_heading(table, "count");
        table_real_if(table, average, COLUMN_FINE | flags, run.modes && run.count,
                      probe_run_average_us(&run));
        table_heading(table, "us each");
        if (!flags && !table->is_named)
            table->chart.values[i] = average;
    }
    table_end_row(table);
}

void add_probes_side_by_side(const struct probe_comparison *comparison, struct answer *answer)
{
    AUTO_VECTOR VECTOR(struct ranked_probe) ranked = {0};
    vector_for_each (probe, &comparison->probes) {
        vector_push(&ranked, {probe});
        vector_for_each (run, &probe->runs)
            vector_last(&ranked)->total_us += run->total_us;
    }
    vector_sort(&ranked, costliest_first);

    struct table *table = answer_add_table(answer, "comparison");
    table->chart = (struct chart){"name", .side_by_side = true};
    size_t count = comparison->common->inputs.count;
    if (count > MAX_INPUTS_IN_TEXT)
        table->title = arena_format(
            &answer->arena, "The range over %zu inputs; CSV, JSON and XLSX have columns for each",
            count);
    put_probe(comparison, &(struct compared_probe){0}, table_blank_row(table));
    vector_for_each (entry, &ranked)
        put_probe(comparison, entry->probe, table);
}
