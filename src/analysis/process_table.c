#include "analysis/system_summary.h"

#include "analysis/process_tree.h"
#include "analysis/source_columns.h"

struct process_time {
    const struct model_process *process;
    struct weight total, modes[MODE_LIMIT];
    size_t first_weight; // Where its row of each source's weights starts.
};

static int compare_times(const void *left, const void *right)
{
    const struct process_time *a = left, *b = right;
    return three_way(b->total.value, a->total.value) ?: three_way(a->process, b->process);
}

static void put_process(const struct selection *selection, const struct process_time *time,
                        uint64_t busy, const struct source_columns *sources,
                        const struct weight *weights, const struct process_tree *tree,
                        struct table *table)
{
    table_text(table, "process", COLUMN_LABEL, time->process->name);
    table_id(table, "pid", COLUMN_LABEL, time->process->pid);
    table_text(table, "service", COLUMN_LABEL, time->process->service);
    table_percent(table, "percent", 0, percent_of(time->total.value, busy));
    table_count(table, "samples", 0, time->total.samples);
    table_ms_if(table, "user_ms", 0, selection->is_time, time->modes[MODE_USER].value);
    table_ms_if(table, "kernel_ms", 0, selection->is_time && selection_samples_kernel(selection),
                time->modes[MODE_KERNEL].value);
    if (selection_spans_sources(selection))
        source_columns_put(sources, weights, table);
    if (tree) {
        uint32_t number = tree->numbers.items[time->process - selection->model->processes.items];
        put_process_node(table, selection->model, tree, &tree->nodes.items[number]);
    }
    table_end_row(table);
}

// With a `tree`, the table also has the tree's columns, and the processes without samples.
static struct table *add_processes(const struct selection *selection,
                                   const struct process_tree *tree, struct answer *answer)
{
    const struct model *model = selection->model;
    CLEANUP(id_map_deinit) struct id_map numbers = {0};
    AUTO_VECTOR VECTOR(struct process_time) times = {0};
    AUTO_VECTOR VECTOR(struct weight) weights = {0};
    CLEANUP(source_columns_deinit) struct source_columns sources;
    source_columns_init(&sources, selection);
    uint64_t busy = 0;
    vector_for_each (sample, &selection->samples) {
        size_t column = source_column_of(selection, *sample);
        if (model->samples.mode[*sample] == MODE_IDLE) {
            sources.items[column].total.value -= model->samples.period[*sample];
            continue;
        }
        const struct model_process *process =
            &model->processes.items[model->threads.items[model->samples.thread[*sample]].process];
        struct process_time *time = vector_slot(
            &times, id_map_number(&numbers, process->pid, (uintptr_t)process->name) - 1);
        time->process = process;
        time->first_weight = (size_t)(time - times.items) * sources.count;
        weight_add(vector_slot(&weights, time->first_weight + column),
                   sample_weight(model, *sample));
        weight_add(&time->total, selection_weight(selection, *sample));
        weight_add(&time->modes[model->samples.mode[*sample]],
                   selection_weight(selection, *sample));
        busy += selection_weight(selection, *sample).value;
    }
    for (uint32_t id = 1; tree && id < model->threads.count; id++) {
        const struct model_process *process =
            &model->processes.items[model->threads.items[id].process];
        if (process->pid && selection_has_life(selection, id) &&
            id_map_number(&numbers, process->pid, (uintptr_t)process->name) > times.count)
            vector_push(&times, {process, .first_weight = times.count * sources.count});
    }
    vector_sort(&times, compare_times);

    struct table *table = answer_add_table(answer, "processes");
    table->sheet = "Processes";
    if (!selection_spans_sources(selection))
        table->chart = (struct chart){"process", {"user_ms", "kernel_ms"}};
    // The last rows may lack some of their weights.
    vector_slot(&weights, times.count * sources.count);
    put_process(selection, &(struct process_time){model->processes.items}, busy, &sources, NULL,
                tree, table_blank_row(table));
    vector_for_each (time, &times)
        put_process(selection, time, busy, &sources, &weights.items[time->first_weight], tree,
                    table);
    return table;
}

struct table *add_process_table(const struct selection *selection, uint64_t top,
                                struct answer *answer)
{
    struct table *table = add_processes(selection, NULL, answer);
    table_truncate(table, top);
    return table;
}

void add_table_of_all_processes(const struct selection *selection, bool with_times,
                                struct answer *answer)
{
    CLEANUP(process_tree_deinit) struct process_tree tree;
    process_tree_init(&tree, selection);
    if (with_times)
        process_tree_add_times(&tree, selection);
    add_processes(selection, &tree, answer);
}
