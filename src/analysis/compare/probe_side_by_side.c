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

static void add_columns(const struct comparison *common, struct table *table, struct answer *answer)
{
    static const char *const range[] = {"min_average_us", "median_average_us", "max_average_us"};
    size_t count = common->inputs.count;
    unsigned flags = count > MAX_INPUTS_IN_TEXT ? COLUMN_HIDDEN : 0;
    for (size_t i = 0; i < ARRAY_COUNT(range); i++) {
        table_add_column(table, range[i], COLUMN_REAL, COLUMN_FINE | (flags ^ COLUMN_HIDDEN));
        table->chart.values[i] = flags ? range[i] : NULL;
    }
    table_add_column(table, "max_input", COLUMN_ID, flags ^ COLUMN_HIDDEN);
    for (size_t i = 0; i < count; i++) {
        struct arena *arena = &answer->arena;
        const char *label = comparison_input_label(common, i, arena);
        const char *average = arena_format(arena, "%s average_us", label);
        vector_push(&table->columns, {arena_format(arena, "%s ms", label), COLUMN_REAL, flags,
                                      arena_format(arena, "%zu:ms", i + 1)});
        vector_push(&table->columns,
                    {arena_format(arena, "%s count", label), COLUMN_COUNT, flags, "count"});
        vector_push(&table->columns, {average, COLUMN_REAL, COLUMN_FINE | flags, "us each"});
        if (!flags)
            table->chart.values[i] = average;
    }
}

// Over the inputs in which it was passed.
static void put_range(const struct compared_probe *probe, struct table *table)
{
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
    if (!count) {
        table_put_nulls(table, 4);
        return;
    }
    table_put_real(table, sorted[0]);
    table_put_real(table, (sorted[(count - 1) / 2] + sorted[count / 2]) / 2);
    table_put_real(table, sorted[count - 1]);
    table_put_integer(table, (uint64_t)(highest - probe->runs.items) + 1);
}

static void put_run(const struct probe_run *run, struct table *table)
{
    if (!run->modes) {
        table_put_nulls(table, 3);
        return;
    }
    table_put_real(table, run->total_us / 1000);
    table_put_integer(table, run->count);
    table_put_real_if(table, run->count, probe_run_average_us(run));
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
    probe_comparison_add_key_columns(comparison, table);
    add_columns(comparison->common, table, answer);
    vector_for_each (entry, &ranked) {
        probe_comparison_put_keys(entry->probe, table);
        put_range(entry->probe, table);
        vector_for_each (run, &entry->probe->runs)
            put_run(run, table);
    }
}
