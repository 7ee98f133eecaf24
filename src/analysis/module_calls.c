#include "analysis/module_calls.h"

#include "analysis/source_columns.h"
#include "base/memory.h"
#include "base/text.h"
#include "select/lookup.h"
#include "trace/kernel_names.h"

enum direction {
    DIRECTION_IN,
    DIRECTION_SELF,
    DIRECTION_OUT,
    DIRECTION_COUNT
};

struct crossing {
    enum direction direction;
    const char *function; // In the module.
    const char *other_module, *other_function;
    struct weight weight;
    size_t order;
};

// Where a stack enters the module, and where it last leaves it. Each is a node of that stack.
struct passage {
    uint32_t outermost, innermost;
    uint32_t callee; // 0 if it ends in the module.
};

struct passages VECTOR_OF(struct passage);

// What the samples with one passage and one source add.
struct load {
    struct weight in_all, in_source;
    size_t column;
};

struct crossings {
    const struct model *model;
    const char *module;
    struct id_map others, ends, numbers;
    VECTOR(struct crossing) list;
    struct weight totals[DIRECTION_COUNT];
    struct source_columns sources;
    VECTOR(struct weight) by_source; // For each crossing, in `order`.
};

static void crossings_deinit(struct crossings *crossings)
{
    id_map_deinit(&crossings->others);
    id_map_deinit(&crossings->ends);
    id_map_deinit(&crossings->numbers);
    vector_deinit(&crossings->list);
    source_columns_deinit(&crossings->sources);
    vector_deinit(&crossings->by_source);
}

static const char *function_name(const struct model *model, uint32_t stack)
{
    return model->functions.items[model_leaf_frame(model, stack)->function].name;
}

static const struct model_module *module_at(const struct model *model, uint32_t stack)
{
    return &model->modules.items[model_leaf_frame(model, stack)->module];
}

// `other` is 0 where there is no frame on the far side.
static void add_crossing(struct crossings *crossings, enum direction direction, uint32_t own,
                         uint32_t other, struct load load)
{
    const struct model *model = crossings->model;
    struct crossing key = {direction, function_name(model, own),
                           other ? module_at(model, other)->name : NULL,
                           other ? function_name(model, other) : NULL};
    uint32_t number = id_map_number(&crossings->others, direction, (uintptr_t)key.other_module);
    number = id_map_number(&crossings->ends, number, (uintptr_t)key.other_function);
    number = id_map_number(&crossings->numbers, number, (uintptr_t)key.function);
    key.order = number;
    if (number > crossings->list.count)
        vector_push(&crossings->list, key);
    weight_add(&crossings->list.items[number - 1].weight, load.in_all);
    weight_add(&crossings->totals[direction], load.in_all);
    vector_slot(&crossings->by_source, crossings->list.count * crossings->sources.count - 1);
    weight_add(&crossings->by_source.items[(number - 1) * crossings->sources.count + load.column],
               load.in_source);
    if (direction == DIRECTION_IN)
        weight_add(&crossings->sources.items[load.column].total, load.in_source);
}

// An interrupt that happens to arrive while the module runs is not its doing, so a stack is
// followed only up to the interrupt that it is in. Gives each stack's index in `passages`, or 0.
static uint32_t *find_passages(const struct crossings *crossings, struct passages *passages)
{
    const struct model *model = crossings->model;
    AUTO_FREE struct {
        bool is_own, starts_interrupt;
    } *frames = allocate(model->frames.count, sizeof(*frames));
    for (size_t id = 0; id < model->frames.count; id++) {
        const struct model_frame *frame = &model->frames.items[id];
        const struct model_module *module = &model->modules.items[frame->module];
        frames[id].is_own = module->name == crossings->module;
        frames[id].starts_interrupt =
            module->kind == MODULE_KERNEL &&
            kernel_function_starts_interrupt(model->functions.items[frame->function].name);
    }
    uint32_t *indexes = allocate(model->stacks.count, sizeof(*indexes));
    vector_slot(passages, 0);
    for (uint32_t id = 1; id < model->stacks.count; id++) {
        struct model_stack stack = model->stacks.items[id];
        indexes[id] = frames[stack.frame].starts_interrupt ? 0 : indexes[stack.parent];
        struct passage passage = passages->items[indexes[id]];
        if (frames[stack.frame].is_own)
            passage = (struct passage){passage.outermost ?: id, id};
        else if (passage.innermost && !passage.callee)
            passage.callee = id;
        else
            continue;
        indexes[id] = (uint32_t)passages->count;
        vector_push(passages, passage);
    }
    return indexes;
}

static void add_passage(struct crossings *crossings, struct passage passage, struct load load)
{
    add_crossing(crossings, DIRECTION_IN, passage.outermost,
                 crossings->model->stacks.items[passage.outermost].parent, load);
    add_crossing(crossings, passage.callee ? DIRECTION_OUT : DIRECTION_SELF, passage.innermost,
                 passage.callee, load);
}

static int compare_crossings(const void *left, const void *right)
{
    const struct crossing *a = left, *b = right;
    return three_way(a->direction, b->direction) ?: three_way(b->weight.value, a->weight.value) ?: three_way(a->order, b->order);
}

static void put_crossing(const struct selection *selection, const struct crossings *crossings,
                         const struct crossing *crossing, const struct weight *weights,
                         struct table *table)
{
    static const char *const directions[] = {"in", "self", "out"};
    table_text(table, "direction", COLUMN_DITTO, directions[crossing->direction]);
    table_text(table, "function", COLUMN_LABEL, crossing->function);
    table_text(table, "other_module", COLUMN_LABEL, crossing->other_module);
    table_text(table, "other_function", COLUMN_LABEL, crossing->other_function);
    table_percent(table, "percent", 0,
                  percent_of(crossing->weight.value, crossings->totals[DIRECTION_IN].value));
    table_count(table, "samples", 0, crossing->weight.samples);
    table_ms_if(table, "ms", 0, selection->is_time, crossing->weight.value);
    if (selection_spans_sources(selection))
        source_columns_put(&crossings->sources, weights, table);
    table_end_row(table);
}

static void tabulate(const struct selection *selection, const struct crossings *crossings,
                     uint64_t top, struct answer *answer)
{
    const struct weight *totals = crossings->totals;
    struct table *table = answer_add_table(answer, "module_calls");
    table->title = arena_format(
        &answer->arena,
        "%s was on %.1f%% of the stacks: %.1f%% in its own code, %.1f%% in what it called",
        crossings->module, percent_of(totals[DIRECTION_IN].value, selection->total.value),
        percent_of(totals[DIRECTION_SELF].value, selection->total.value),
        percent_of(totals[DIRECTION_OUT].value, selection->total.value));
    if (selection_spans_sources(selection))
        table->title = arena_format(&answer->arena, "Shares of each source's stacks that %s was on",
                                    crossings->module);
    put_crossing(selection, crossings, &(struct crossing){0}, NULL, table_blank_row(table));
    size_t width = crossings->sources.count;
    uint64_t shown[DIRECTION_COUNT] = {0};
    vector_for_each (crossing, &crossings->list) {
        if (top && shown[crossing->direction]++ >= top)
            table->omitted_rows++;
        else
            put_crossing(selection, crossings, crossing,
                         &crossings->by_source.items[(crossing->order - 1) * width], table);
    }
}

struct error *add_module_calls(const struct selection *selection, const char *module, uint64_t top,
                               struct answer *answer)
{
    const struct model *model = selection->model;
    CLEANUP(crossings_deinit) struct crossings crossings = {model};
    TRY(lookup_module(model, module, &crossings.module));
    source_columns_init(&crossings.sources, selection);
    vector_for_each (source, &crossings.sources)
        source->total = (struct weight){0};
    size_t width = crossings.sources.count;
    AUTO_VECTOR struct passages passages = {0};
    AUTO_FREE uint32_t *indexes = find_passages(&crossings, &passages);
    AUTO_FREE struct load *loads = allocate((uint64_t)passages.count * width, sizeof(*loads));
    vector_for_each (sample, &selection->samples) {
        size_t column = source_column_of(selection, *sample);
        struct load *load = &loads[indexes[model->samples.stack[*sample]] * width + column];
        load->column = column;
        weight_add(&load->in_all, selection_weight(selection, *sample));
        weight_add(&load->in_source, sample_weight(model, *sample));
    }
    for (size_t i = width; i < passages.count * width; i++)
        if (loads[i].in_all.rows)
            add_passage(&crossings, passages.items[i / width], loads[i]);
    vector_sort(&crossings.list, compare_crossings);
    tabulate(selection, &crossings, top, answer);
    if (!crossings.list.count)
        answer_warn(answer, "%s is on none of the selected stacks", crossings.module);
    return NULL;
}
