#include "analysis/compare/comparison.h"
#include "base/memory.h"
#include "base/text.h"

// Past this many inputs, text shows each row's range instead of every column.
#define MAX_INPUTS_IN_TEXT 4

struct table *add_input_table(const struct comparison *comparison, size_t first_new,
                              struct answer *answer)
{
    static const char *const run_properties[CIRCUMSTANCE_COUNT] = {
        "cpu_model", "cpus", "architecture", "kernel", "source", "rate", "sampled", "scope"};
    bool is_time = comparison_has_one_unit(comparison) && comparison->inputs.items[0].is_time;
    struct table *table = answer_add_table(answer, "inputs");
    table->chart =
        (struct chart){"path", {is_time ? "ms" : "value"}, .rows = comparison->inputs.count};
    for (size_t index = 0; index < comparison->inputs.count; index++) {
        const struct compared_input *input = &comparison->inputs.items[index];
        table_id(table, "input", 0, index + 1);
        table_text(table, "path", COLUMN_LABEL, input->path);
        table_text(table, "side", COLUMN_HIDDEN,
                   !first_new          ? NULL
                   : index < first_new ? "base"
                                       : "new");
        table_count(table, "samples", comparison->grouping ? 0 : COLUMN_HIDDEN,
                    input->total.samples);
        table_ms_if(table, "ms", is_time ? 0 : COLUMN_HIDDEN, input->is_time, input->total.value);
        table_count(table, "value", is_time ? COLUMN_HIDDEN : 0, input->total.value);
        table_text(table, "unit", is_time ? COLUMN_HIDDEN : 0, input->unit);
        table_ms_if(table, "cpu_ms", COLUMN_HIDDEN, input->run.cpu_ns, input->run.cpu_ns);
        table_ms_if(table, "elapsed_ms", COLUMN_HIDDEN, input->run.elapsed_ns,
                    input->run.elapsed_ns);
        table_ms_if(table, "ready_ms", COLUMN_HIDDEN, input->run.elapsed_ns, input->run.ready_ns);
        table_text(table, "target", COLUMN_HIDDEN, input->target);
        for (size_t i = 0; i < CIRCUMSTANCE_COUNT; i++)
            table_text(table, run_properties[i], COLUMN_HIDDEN, input->run_properties[i]);
        table_end_row(table);
    }
    return table;
}

static double share(const struct comparison *comparison, const struct compared_row *row,
                    size_t input)
{
    uint64_t total =
        comparison->inputs.items[input].total.value + comparison->inputs.items[input].unsampled;
    return total ? 100 * row->values[input] / (double)total : 0;
}

struct ranked_row {
    const struct compared_row *row;
    double mean_share;
};

static int compare_rows(const void *left, const void *right)
{
    const struct ranked_row *a = left, *b = right;
    return three_way(b->mean_share, a->mean_share) ?: three_way(a->row, b->row);
}

const char *comparison_input_label(const struct comparison *comparison, size_t index,
                                   struct table *table)
{
    const char *path = comparison->inputs.items[index].path;
    for (size_t i = 0; !table->is_named && i < index; i++)
        if (text_equal(comparison->inputs.items[i].path, path))
            return table_name(table, "%s#%zu", path, index + 1);
    return path;
}

static double amount(const struct comparison *comparison, const struct compared_row *row,
                     size_t input)
{
    return row->values[input] / (comparison->inputs.items[input].is_time ? (double)NS_PER_MS : 1);
}

// Where the inputs count different things, only their shares can be ranged.
static void put_range(const struct comparison *comparison, struct ranked_row ranked, double *sorted,
                      struct table *table)
{
    static const char *const all_names[][3] = {{"min_percent", "median_percent", "max_percent"},
                                               {"min_value", "median_value", "max_value"},
                                               {"min_ms", "median_ms", "max_ms"}};
    size_t count = comparison->inputs.count, highest = 0;
    bool one_unit = comparison_has_one_unit(comparison);
    for (size_t i = 0; i < count; i++) {
        sorted[i] = ranked.row ? (one_unit ? amount : share)(comparison, ranked.row, i) : 0;
        highest = sorted[i] > sorted[highest] ? i : highest;
    }
    qsort(sorted, count, sizeof(*sorted), compare_reals);
    const double range[] = {sorted[0], (sorted[(count - 1) / 2] + sorted[count / 2]) / 2,
                            sorted[count - 1]};
    const char *const *names =
        all_names[one_unit + (one_unit && comparison->inputs.items->is_time)];
    unsigned flags = count > MAX_INPUTS_IN_TEXT ? 0 : COLUMN_HIDDEN;
    table_percent(table, "mean_percent", flags, ranked.mean_share);
    table_heading(table, "share");
    for (size_t i = 0; i < ARRAY_COUNT(range); i++) {
        (one_unit ? table_real : table_percent)(table, names[i], flags, range[i]);
        if (!flags)
            table->chart.values[i] = names[i];
    }
    table_id(table, "max_input", flags, highest + 1);
}

static void put_row(const struct comparison *comparison, struct ranked_row ranked, double *sorted,
                    struct table *table)
{
    comparison_put_keys(comparison, ranked.row, table);
    put_range(comparison, ranked, sorted, table);
    unsigned flags = comparison->inputs.count > MAX_INPUTS_IN_TEXT ? COLUMN_HIDDEN : 0;
    for (size_t i = 0; i < comparison->inputs.count; i++) {
        const char *label = comparison_input_label(comparison, i, table);
        const char *unit = comparison->inputs.items[i].is_time ? "ms" : "value";
        const char *of_amount = table_name(table, "%s %s", label, unit);
        const char *of_share = table_name(table, "%s percent", label);
        table_real(table, of_amount, flags, ranked.row ? amount(comparison, ranked.row, i) : 0);
        table_heading(table, table_name(table, "%zu:%s", i + 1, unit));
        table_percent(table, of_share, flags, ranked.row ? share(comparison, ranked.row, i) : 0);
        table_heading(table, "share");
        if (!flags && !table->is_named)
            table->chart.values[i] = comparison_has_one_unit(comparison) ? of_amount : of_share;
    }
    table_end_row(table);
}

void add_side_by_side(const struct comparison *comparison, struct answer *answer)
{
    size_t count = comparison->inputs.count;
    AUTO_VECTOR VECTOR(struct ranked_row) ranked = {0};
    vector_for_each (row, &comparison->rows) {
        vector_push(&ranked, {row});
        for (size_t i = 0; i < count; i++)
            vector_last(&ranked)->mean_share += share(comparison, row, i) / (double)count;
    }
    vector_sort(&ranked, compare_rows);

    struct table *table = answer_add_table(answer, "comparison");
    table->chart =
        (struct chart){(*vector_last(&comparison->grouping->keys))->name, .side_by_side = true};
    if (count > MAX_INPUTS_IN_TEXT)
        table->title = arena_format(
            &answer->arena, "The range over %zu inputs; CSV, JSON and XLSX have a column for each",
            count);
    AUTO_FREE double *sorted = allocate(count, sizeof(*sorted));
    put_row(comparison, (struct ranked_row){0}, sorted, table_blank_row(table));
    vector_for_each (entry, &ranked)
        put_row(comparison, *entry, sorted, table);
}
