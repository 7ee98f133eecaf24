#include "analysis/group.h"

#include "analysis/other_names.h"
#include "analysis/source_columns.h"
#include "base/memory.h"

// Sampling error is about 2 / sqrt(n) at 95% confidence, which exceeds a third below this count.
#define FEW_SAMPLES 36
#define FETCH_AHEAD 16
#define MAX_CELLS_A_SAMPLE 2

static uint32_t function_of(const struct model *model, size_t sample)
{
    return model_sample_frame(model, sample)->function;
}

static uint32_t basis_of(const struct model_samples *samples, enum key_basis basis, size_t sample)
{
    return basis == BASIS_FRAME    ? samples->frame[sample]
           : basis == BASIS_THREAD ? samples->thread[sample]
           : basis == BASIS_CPU    ? samples->cpu[sample]
           : basis == BASIS_MODE   ? samples->mode[sample]
                                   : samples->source[sample];
}

// Caches how the last sample with a given frame, thread or other basis was regrouped.
struct last_split {
    uint32_t value, from, to;
};

// Splits the groups in `numbers` by one more key. The key's value is computed once for each basis,
// and most samples hit `last_split` and need no hash lookup.
static void split_groups(const struct selection *selection, const struct key_context *context,
                         const struct key *key, uint32_t *numbers)
{
    CLEANUP(id_map_deinit) struct id_map values = {0}, splits = {0};
    AUTO_VECTOR VECTOR(struct last_split) by_basis = {0};
    const struct model_samples *samples = &selection->model->samples;
    const struct id_vector *chosen = &selection->samples;
    for (size_t i = 0; i < chosen->count; i++) {
        uint32_t sample = chosen->items[i];
        uint32_t soon = basis_of(samples, key->basis,
                                 chosen->items[minimum(i + FETCH_AHEAD, chosen->count - 1)]);
        __builtin_prefetch(vector_slot(&by_basis, soon));
        struct last_split *last = vector_slot(&by_basis, basis_of(samples, key->basis, sample));
        if (!last->value) {
            struct key_value value = key_value(key, context, sample);
            last->value = last->to = id_map_number(&values, value.narrow, value.wide);
        }
        if (last->from != numbers[i]) {
            last->from = numbers[i];
            last->to = id_map_number(&splits, numbers[i], last->value);
        }
        numbers[i] = last->to;
    }
}

// Returns the index of each sample's group.
static uint32_t *assign_groups(const struct selection *selection, const struct grouping *grouping,
                               struct groups *groups)
{
    const struct key_context *context = &(struct key_context){selection->model, grouping};
    size_t count = selection->samples.count;
    uint32_t *numbers = allocate(count, sizeof(*numbers));
    vector_for_each (key, &grouping->keys)
        split_groups(selection, context, *key, numbers);

    const struct model *model = selection->model;
    bool has_buckets = grouping_has_key(context->grouping, "bucket");
    for (size_t i = 0; i < count; i++) {
        uint32_t sample = selection->samples.items[i];
        if (i + FETCH_AHEAD < count && numbers[i + FETCH_AHEAD] - 1 < groups->count)
            __builtin_prefetch(&groups->items[numbers[i + FETCH_AHEAD] - 1]);
        numbers[i] -= numbers[i] > 0;
        struct group *group = vector_slot(groups, numbers[i]);
        if (!group->weight.rows)
            *group =
                (struct group){.first_sample = sample, .source = model->samples.source[sample]};
        weight_add(&group->weight, sample_weight(model, sample));
        if (has_buckets && function_of(model, sample) != function_of(model, group->first_sample)) {
            group->other_function = function_of(model, sample);
            group->shared = true;
        }
    }
    return numbers;
}

// Samples that agree in every column that the keys follow from end in one group. So they are first
// added up in cells, one for each combination of those columns, and only each cell's first is
// grouped.
struct cells {
    uint32_t *of_sample; // By index in the selection.
    uint64_t count;
};

// Multiplies the number of cells by `limit`. False if they would be too many to be worthwhile.
static bool divide_cells(struct cells *cells, uint64_t limit, size_t sample_count)
{
    cells->count *= limit;
    return cells->count <= minimum(MAX_CELLS_A_SAMPLE * (uint64_t)sample_count, UINT32_MAX);
}

static bool divide_by_column(struct cells *cells, const struct selection *selection,
                             enum key_basis basis)
{
    const struct model_samples *samples = &selection->model->samples;
    const unsigned *chosen = selection->samples.items;
    size_t count = selection->samples.count;
    AUTO_FREE uint32_t *values = reallocate(NULL, count, sizeof(*values));
    uint32_t lowest = UINT32_MAX, highest = 0;
    for (size_t i = 0; i < count; i++) {
        // Adding 1 wraps SAMPLE_NO_CPU to 0, which keeps the range small.
        uint32_t value = basis == BASIS_CPU ? (uint16_t)(samples->cpu[chosen[i]] + 1)
                                            : basis_of(samples, basis, chosen[i]);
        values[i] = value;
        lowest = minimum(lowest, value);
        highest = maximum(highest, value);
    }
    uint32_t stride = (uint32_t)cells->count;
    if (!divide_cells(cells, (uint64_t)highest - lowest + 1, count))
        return false;
    for (size_t i = 0; highest > lowest && i < count; i++)
        cells->of_sample[i] += stride * (values[i] - lowest);
    return true;
}

// For keys that tell no two frames of one function apart. There are far fewer functions.
static bool divide_by_function(struct cells *cells, const struct selection *selection)
{
    const struct model *model = selection->model;
    AUTO_FREE uint32_t *of_frame = allocate(model->frames.count, sizeof(*of_frame));
    uint32_t limit = (uint32_t)model->functions.count, stride = (uint32_t)cells->count;
    for (size_t id = 0; id < model->frames.count; id++) {
        const struct model_frame *frame = &model->frames.items[id];
        bool is_in_own_module = frame->module == model->functions.items[frame->function].module;
        of_frame[id] = is_in_own_module ? frame->function : limit++;
    }
    if (!divide_cells(cells, limit, selection->samples.count))
        return false;
    for (size_t i = 0; i < selection->samples.count; i++)
        cells->of_sample[i] += stride * of_frame[model->samples.frame[selection->samples.items[i]]];
    return true;
}

static bool find_cells(struct cells *cells, const struct selection *selection,
                       const struct grouping *grouping)
{
    unsigned bases = 0;
    vector_for_each (key, &grouping->keys)
        bases |= 1U << (*key)->basis;
    if (bases & 1U << BASIS_FRAME && !grouping->innermost_inline &&
        !grouping_has_key(grouping, "line")) {
        if (!divide_by_function(cells, selection))
            return false;
        bases &= ~(1U << BASIS_FRAME);
    }
    for (enum key_basis basis = 0; bases >> basis; basis++)
        if (bases >> basis & 1 && !divide_by_column(cells, selection, basis))
            return false;
    return true;
}

static void group_cells(const struct cells *cells, const struct selection *selection,
                        const struct grouping *grouping, struct groups *groups)
{
    const struct model *model = selection->model;
    CLEANUP(selection_deinit) struct selection firsts = {model};
    AUTO_VECTOR struct id_vector used = {0};
    AUTO_FREE struct weight *sums = allocate(cells->count, sizeof(*sums));
    for (size_t i = 0; i < selection->samples.count; i++) {
        struct weight *sum = &sums[cells->of_sample[i]];
        if (!sum->rows) {
            vector_push(&firsts.samples, selection->samples.items[i]);
            vector_push(&used, cells->of_sample[i]);
        }
        weight_add(sum, sample_weight(model, selection->samples.items[i]));
    }
    AUTO_FREE uint32_t *indexes = assign_groups(&firsts, grouping, groups);
    vector_for_each (group, groups)
        group->weight = (struct weight){0};
    for (size_t i = 0; i < used.count; i++)
        weight_add(&groups->items[indexes[i]].weight, sums[used.items[i]]);
}

void find_groups(const struct selection *selection, const struct grouping *grouping,
                 struct groups *groups)
{
    AUTO_FREE uint32_t *of_sample = allocate(selection->samples.count, sizeof(*of_sample));
    struct cells cells = {of_sample, 1};
    // A bucket also notes which other function it met last, which takes every sample.
    if (selection->samples.count && !grouping_has_key(grouping, "bucket") &&
        find_cells(&cells, selection, grouping))
        group_cells(&cells, selection, grouping, groups);
    else
        free(assign_groups(selection, grouping, groups));
}

static int compare_groups(const void *left, const void *right)
{
    const struct group *a = left, *b = right;
    return three_way(a->source, b->source) ?: three_way(b->weight.value, a->weight.value)
               ?: three_way(a->first_sample, b->first_sample);
}

// An address alone says little, so buckets show their function even when it is not a key.
static bool shows_bucket_function(const struct grouping *grouping)
{
    return grouping_has_key(grouping, "bucket") && !grouping_has_key(grouping, "function");
}

static void put_bucket_function(const struct key_context *context, const struct group *group)
{
    const struct model *model = context->model;
    uint32_t function = context->table->is_blank ? 0 : function_of(model, group->first_sample);
    const char *name = model->functions.items[function].name;
    if (group->shared)
        name = arena_format(context->arena, "%s (shared with %s)", name,
                            model->functions.items[group->other_function].name);
    table_text(context->table, "function", COLUMN_LABEL, name);
    table_boolean(context->table, "shared", COLUMN_HIDDEN, group->shared);
}

static void put_keys(const struct key_context *context, const struct group *group)
{
    bool is_blank = context->table->is_blank; // Its group has no sample.
    size_t sample = group->first_sample;
    vector_for_each (key, &context->grouping->keys) {
        table_put(context->table, (struct column){(*key)->name, (*key)->type, COLUMN_LABEL},
                  is_blank ? NULL_CELL : key_cell(*key, context, sample));
        if ((*key)->detail_column.name)
            table_put(context->table, (*key)->detail_column,
                      is_blank ? NULL_CELL : sample_cell(context->model, sample, (*key)->detail));
    }
    if (shows_bucket_function(context->grouping))
        put_bucket_function(context, group);
}

static void put_group(const struct key_context *context, bool is_time, const struct group *group,
                      uint64_t source_total, enum source_status status)
{
    const struct model *model = context->model;
    struct table *table = context->table;
    const struct model_source *source = &model->sources.items[group->source];
    unsigned unless_time = is_time ? COLUMN_HIDDEN : 0;
    put_keys(context, group);
    table_percent(table, "percent", 0, percent_of(group->weight.value, source_total));
    table_count(table, "samples", 0, group->weight.samples);
    table_ms_if(table, "ms", unless_time ^ COLUMN_HIDDEN, source->is_timer, group->weight.value);
    table_count(table, "value", unless_time, group->weight.value);
    table_text(table, "unit", unless_time, source->unit);
    if (has_notable_sources(model))
        table_boolean(table, "estimate", COLUMN_TAG, status == STATUS_ESTIMATE);
    if (context->grouping->note_few_samples)
        table_text(table, "note", COLUMN_LABEL,
                   group->weight.samples < FEW_SAMPLES ? "too few hits to trust" : NULL);
    table_end_row(table);
}

struct table *group_samples(const struct selection *selection, const struct grouping *grouping,
                            const char *name, uint64_t top, struct answer *answer)
{
    CLEANUP(grouping_deinit) struct grouping full = grouping_copy(grouping);
    if (selection->is_mixed || selection_spans_sources(selection))
        grouping_require_key(&full, "source");
    struct key_context context = {selection->model, &full, &answer->arena,
                                  answer_add_table(answer, name)};
    AUTO_VECTOR struct groups groups = {0};
    find_groups(selection, &full, &groups);
    vector_sort(&groups, compare_groups);

    AUTO_FREE struct weight *totals = allocate(selection->model->sources.count, sizeof(*totals));
    size_t source_count = 0;
    vector_for_each (group, &groups) {
        source_count += !totals[group->source].rows;
        weight_add(&totals[group->source], group->weight);
    }
    table_blank_row(context.table);
    put_group(&context, selection->is_time, &(struct group){0}, 0, 0);
    // Each source gets its share of the rows, and those that have few leave room for the next.
    uint64_t room = top ?: groups.count;
    for (size_t first = 0, end = 0; source_count; first = end, source_count--) {
        while (end < groups.count && groups.items[end].source == groups.items[first].source)
            end++;
        uint64_t share = top ? (room + source_count - 1) / source_count : room;
        uint32_t source = groups.items[first].source;
        enum source_status status = source_status_of(selection->model, source);
        for (size_t i = first; i < end && i - first < share; i++, room--)
            put_group(&context, selection->is_time, &groups.items[i], totals[source].value, status);
    }
    context.table->omitted_rows = groups.count - table_row_count(context.table);
    add_other_names(selection->model, context.table);
    return context.table;
}

struct ranked_group {
    double top_percent;
    size_t index;
};

static int compare_ranks(const void *left, const void *right)
{
    const struct ranked_group *a = left, *b = right;
    return three_way(b->top_percent, a->top_percent) ?: three_way(a->index, b->index);
}

static void put_side_by_side(const struct key_context *context, const struct group *group,
                             const struct source_columns *sources, const struct weight *weights)
{
    put_keys(context, group);
    source_columns_put(sources, weights, context->table);
    table_end_row(context->table);
}

struct table *group_side_by_side(const struct selection *selection, const struct grouping *grouping,
                                 const char *name, uint64_t top, struct answer *answer)
{
    CLEANUP(source_columns_deinit) struct source_columns sources;
    source_columns_init(&sources, selection);
    AUTO_VECTOR struct groups groups = {0};
    AUTO_FREE uint32_t *indexes = assign_groups(selection, grouping, &groups);
    AUTO_FREE struct weight *weights =
        allocate((uint64_t)groups.count * sources.count, sizeof(*weights));
    for (size_t i = 0; i < selection->samples.count; i++) {
        uint32_t sample = selection->samples.items[i];
        weight_add(&weights[indexes[i] * sources.count + source_column_of(selection, sample)],
                   sample_weight(selection->model, sample));
    }
    AUTO_VECTOR VECTOR(struct ranked_group) ranked = {0};
    for (size_t i = 0; i < groups.count; i++)
        vector_push(&ranked,
                    {source_columns_top_percent(&sources, &weights[i * sources.count]), i});
    vector_sort(&ranked, compare_ranks);
    ranked.count = (size_t)minimum(ranked.count, top ?: SIZE_MAX);

    struct key_context context = {selection->model, grouping, &answer->arena,
                                  answer_add_table(answer, name)};
    table_blank_row(context.table);
    put_side_by_side(&context, &(struct group){0}, &sources, NULL);
    vector_for_each (rank, &ranked)
        put_side_by_side(&context, &groups.items[rank->index], &sources,
                         &weights[rank->index * sources.count]);
    context.table->omitted_rows = groups.count - ranked.count;
    add_other_names(selection->model, context.table);
    return context.table;
}
