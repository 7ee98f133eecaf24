#include "annotate/script_function.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "base/text.h"

// Lines without samples are shown where there are no more than this in a row.
#define MAX_GAP 50

struct line_weights {
    uint64_t line;
    struct weight self, total;
    uint32_t last_stack; // A line counts once for a stack, however often it is on it.
};

struct script_lines {
    VECTOR(struct line_weights) lines;
    struct id_map numbers;
    struct weight total;
};

static int compare_lines(const void *left, const void *right)
{
    const struct line_weights *a = left, *b = right;
    return three_way(a->line, b->line);
}

static struct line_weights *weights_of(struct script_lines *found, uint64_t line)
{
    struct line_weights *weights =
        vector_slot(&found->lines, id_map_number(&found->numbers, 0, line) - 1);
    weights->line = line;
    return weights;
}

static void add_stack(struct script_lines *found, const struct model *model, uint32_t function,
                      uint32_t leaf, struct weight weight)
{
    bool is_on_stack = false;
    for (uint32_t stack = leaf; stack; stack = model->stacks.items[stack].parent) {
        const struct model_frame *frame = &model->frames.items[model->stacks.items[stack].frame];
        if (frame->function != function)
            continue;
        struct line_weights *weights = weights_of(found, frame->address);
        if (stack == leaf)
            weight_add(&weights->self, weight);
        if (weights->last_stack != leaf)
            weight_add(&weights->total, weight);
        weights->last_stack = leaf;
        is_on_stack = true;
    }
    if (is_on_stack)
        weight_add(&found->total, weight);
}

static void weigh_lines(struct script_lines *found, const struct selection *selection,
                        uint32_t function)
{
    const struct model *model = selection->model;
    AUTO_FREE struct weight *stacks = allocate(model->stacks.count, sizeof(*stacks));
    vector_for_each (sample, &selection->samples)
        weight_add(&stacks[model->samples.stack[*sample]], sample_weight(model, *sample));
    weights_of(found, model->functions.items[function].address);
    for (uint32_t stack = 1; stack < model->stacks.count; stack++)
        if (stacks[stack].rows)
            add_stack(found, model, function, stack, stacks[stack]);
    vector_sort(&found->lines, compare_lines);
}

static void put_line(struct table *table, struct line_weights weights, struct weight whole,
                     const char *path, struct source_text *sources)
{
    table_percent(table, "percent", COLUMN_SPARSE, percent_of(weights.self.value, whole.value));
    table_count(table, "samples", COLUMN_SPARSE, weights.self.rows);
    table_percent(table, "total_percent", COLUMN_SPARSE,
                  percent_of(weights.total.value, whole.value));
    table_count(table, "total_samples", COLUMN_SPARSE, weights.total.rows);
    table_text(table, "file", COLUMN_HIDDEN, path);
    table_id_if(table, "line", COLUMN_LABEL, weights.line, weights.line);
    table_text(table, "source", COLUMN_LABEL,
               source_text_whole_line(sources, path, (unsigned)weights.line));
    table_end_row(table);
}

void annotate_script_function(const struct selection *selection, uint32_t function,
                              struct source_text *sources, struct answer *answer)
{
    const struct model *model = selection->model;
    const char *name = model->functions.items[function].name;
    const struct model_module *module =
        &model->modules.items[model->functions.items[function].module];
    struct script_lines found = {0};
    weigh_lines(&found, selection, function);

    struct table *table = answer_add_table(answer, "lines");
    table->title_name_size = strlen(name);
    table->title = arena_format(
        &answer->arena, "%s in %s: %s sample%s with what it called, %.1f%% of the total", name,
        module->name, format_count(found.total.rows).text, plural(found.total.rows),
        percent_of(found.total.value, selection->total.value));
    const char *path = module->path ?: "";
    uint64_t next = 0;
    vector_for_each (weights, &found.lines) {
        for (; next > 1 && next < weights->line && weights->line - next <= MAX_GAP; next++)
            put_line(table, (struct line_weights){next}, found.total, path, sources);
        put_line(table, *weights, found.total, path, sources);
        next = weights->line + 1;
    }
    vector_deinit(&found.lines);
    id_map_deinit(&found.numbers);
}
