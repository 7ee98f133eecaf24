#include "analysis/compare/comparison.h"
#include "base/memory.h"
#include "base/text.h"

// Past this many inputs, text shows each row's range instead of every column.
#define MAX_INPUTS_IN_TEXT 4

struct table *add_input_table(const struct comparison *comparison, size_t first_new,
                              struct answer *answer)
{
    static const char *const circumstances[CIRCUMSTANCE_COUNT] = {
        "cpu_model", "cpus", "architecture", "kernel", "source", "rate", "sampled", "scope"};
    bool is_time = comparison_has_one_unit(comparison) && comparison->inputs.items[0].is_time;
    struct table *table = answer_add_table(answer, "inputs");
    table->chart =
        (struct chart){"path", {is_time ? "ms" : "value"}, .rows = comparison->inputs.count};
    table_add_column(table, "input", COLUMN_ID, 0);
    table_add_column(table, "path", COLUMN_TEXT, COLUMN_LABEL);
    table_add_column(table, "side", COLUMN_TEXT, COLUMN_HIDDEN);
    table_add_column(table, "samples", COLUMN_COUNT, comparison->grouping ? 0 : COLUMN_HIDDEN);
    table_add_column(table, "ms", COLUMN_REAL, is_time ? 0 : COLUMN_HIDDEN);
    table_add_column(table, "value", COLUMN_COUNT, is_time ? COLUMN_HIDDEN : 0);
    table_add_column(table, "unit", COLUMN_TEXT, is_time ? COLUMN_HIDDEN : 0);
    table_add_column(table, "cpu_ms", COLUMN_REAL, COLUMN_HIDDEN);
    table_add_column(table, "elapsed_ms", COLUMN_REAL, COLUMN_HIDDEN);
    table_add_column(table, "ready_ms", COLUMN_REAL, COLUMN_HIDDEN);
    table_add_column(table, "target", COLUMN_TEXT, COLUMN_HIDDEN);
    for (size_t i = 0; i < CIRCUMSTANCE_COUNT; i++)
        table_add_column(table, circumstances[i], COLUMN_TEXT, COLUMN_HIDDEN);

    for (size_t index = 0; index < comparison->inputs.count; index++) {
        const struct compared_input *input = &comparison->inputs.items[index];
        table_put_integer(table, index + 1);
        table_put_text(table, input->path);
        table_put_text(table, !first_new ? NULL : index < first_new ? "base" : "new");
        table_put_integer(table, input->total.samples);
        table_put_real_if(table, input->is_time, milliseconds(input->total.value));
        table_put_integer(table, input->total.value);
        table_put_text(table, input->unit);
        table_put_real_if(table, input->run.cpu_ns, milliseconds(input->run.cpu_ns));
        table_put_real_if(table, input->run.elapsed_ns, milliseconds(input->run.elapsed_ns));
        table_put_real_if(table, input->run.elapsed_ns, milliseconds(input->run.ready_ns));
        table_put_text(table, input->target);
        for (size_t i = 0; i < CIRCUMSTANCE_COUNT; i++)
            table_put_text(table, input->circumstances[i]);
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
                                   struct arena *arena)
{
    const char *path = comparison->inputs.items[index].path;
    for (size_t i = 0; i < index; i++)
        if (text_equal(comparison->inputs.items[i].path, path))
            return arena_format(arena, "%s#%zu", path, index + 1);
    return path;
}

static void add_input_columns(const struct comparison *comparison, struct table *table,
                              struct answer *answer)
{
    size_t count = comparison->inputs.count;
    unsigned flags = count > MAX_INPUTS_IN_TEXT ? COLUMN_HIDDEN : 0;
    for (size_t i = 0; i < count; i++) {
        const struct compared_input *input = &comparison->inputs.items[i];
        const char *label = comparison_input_label(comparison, i, &answer->arena);
        const char *unit = input->is_time ? "ms" : "value";
        const char *name = arena_format(&answer->arena, "%s %s", label, unit);
        vector_push(&table->columns, {name, COLUMN_REAL, flags,
                                      arena_format(&answer->arena, "%zu:%s", i + 1, unit)});
        vector_push(&table->columns, {arena_format(&answer->arena, "%s percent", label),
                                      COLUMN_PERCENT, flags, "share"});
        if (count <= ARRAY_COUNT(table->chart.values))
            table->chart.values[i] =
                comparison_has_one_unit(comparison) ? name : vector_last(&table->columns)->name;
    }
}

static void add_range_columns(const struct comparison *comparison, struct table *table)
{
    static const char *const names[][3] = {{"min_percent", "median_percent", "max_percent"},
                                           {"min_value", "median_value", "max_value"},
                                           {"min_ms", "median_ms", "max_ms"}};
    bool one_unit = comparison_has_one_unit(comparison);
    const char *const *chosen = names[one_unit + (one_unit && comparison->inputs.items[0].is_time)];
    unsigned flags = comparison->inputs.count > MAX_INPUTS_IN_TEXT ? 0 : COLUMN_HIDDEN;
    table_add_column(table, "mean_percent", COLUMN_PERCENT, flags);
    vector_last(&table->columns)->heading = "share";
    for (size_t i = 0; i < 3; i++) {
        table_add_column(table, chosen[i], one_unit ? COLUMN_REAL : COLUMN_PERCENT, flags);
        table->chart.values[i] = flags ? NULL : chosen[i];
    }
    table_add_column(table, "max_input", COLUMN_ID, flags);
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
    size_t count = comparison->inputs.count, highest = 0;
    bool one_unit = comparison_has_one_unit(comparison);
    for (size_t i = 0; i < count; i++) {
        sorted[i] = (one_unit ? amount : share)(comparison, ranked.row, i);
        highest = sorted[i] > sorted[highest] ? i : highest;
    }
    qsort(sorted, count, sizeof(*sorted), compare_reals);
    table_put_real(table, ranked.mean_share);
    table_put_real(table, sorted[0]);
    table_put_real(table, (sorted[(count - 1) / 2] + sorted[count / 2]) / 2);
    table_put_real(table, sorted[count - 1]);
    table_put_integer(table, highest + 1);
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
    comparison_add_key_columns(comparison, table);
    add_range_columns(comparison, table);
    add_input_columns(comparison, table, answer);

    AUTO_FREE double *sorted = allocate(count, sizeof(*sorted));
    vector_for_each (entry, &ranked) {
        comparison_put_keys(comparison, entry->row, table);
        put_range(comparison, *entry, sorted, table);
        for (size_t i = 0; i < count; i++) {
            table_put_real(table, amount(comparison, entry->row, i));
            table_put_real(table, share(comparison, entry->row, i));
        }
    }
}
