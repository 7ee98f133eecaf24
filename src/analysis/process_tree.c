#include "analysis/process_tree.h"

#include "analysis/path/subject.h"
#include "analysis/path/walk.h"
#include "base/memory.h"
#include "base/target_text.h"
#include "model/unsampled_time.h"
#include "select/spans.h"

void process_tree_deinit(struct process_tree *tree)
{
    vector_deinit(&tree->nodes);
    vector_deinit(&tree->numbers);
    vector_deinit(&tree->order);
}

// What the threads of one of the model's processes tell of it.
struct program {
    uint64_t end_ns;
    bool has_threads, is_running, is_forked, is_selected;
};

static struct program *describe_programs(const struct selection *selection)
{
    const struct model *model = selection->model;
    struct program *programs = allocate(model->processes.count, sizeof(*programs));
    for (uint32_t id = 1; id < model->threads.count; id++) {
        const struct model_thread *thread = &model->threads.items[id];
        if (!thread->tid && text_equal(thread->name, NOT_SAMPLED_NAME))
            continue;
        struct program *program = &programs[thread->process];
        program->has_threads = true;
        program->end_ns = maximum(program->end_ns, thread->end_ns);
        program->is_running |= !thread->end_ns && !model->processes.items[thread->process].ending;
        program->is_forked |=
            thread->parent_tid && thread->tid == model->processes.items[thread->process].pid;
        program->is_selected |= selection_has_life(selection, id);
    }
    return programs;
}

static void add_program(struct process_tree *tree, const struct model *model, uint32_t id,
                        const struct program *program, struct id_map *latest_by_pid)
{
    const struct model_process *process = &model->processes.items[id];
    uint32_t number = id_map_get(latest_by_pid, 0, process->pid);
    const struct process_node *before = &tree->nodes.items[number];
    if (!number || program->is_forked ||
        (before->has_ended && before->end_ns + 1 < process->start_ns)) {
        number = (uint32_t)tree->nodes.count;
        vector_push(&tree->nodes, {.parent = id_map_get(latest_by_pid, 0, process->parent_pid),
                                   .start_ns = process->start_ns});
        *id_map_slot(latest_by_pid, 0, process->pid) = number;
    }
    struct process_node *node = &tree->nodes.items[number];
    node->program = id;
    node->has_ended = !program->is_running;
    node->end_ns = maximum(node->has_ended ? program->end_ns : model->duration_ns, node->start_ns);
    node->is_selected |= program->is_selected;
    tree->numbers.items[id] = number;
}

static void list_nodes(struct process_tree *tree, const struct selection *selection)
{
    const struct model *model = selection->model;
    AUTO_FREE struct program *programs = describe_programs(selection);
    AUTO_VECTOR struct moments starts = {0};
    for (uint32_t id = 1; id < model->processes.count; id++) {
        const struct model_process *process = &model->processes.items[id];
        if (programs[id].has_threads && process->pid && process->pid != UINT32_MAX)
            vector_push(&starts, {process->start_ns, .who = id});
    }
    moments_put_in_order(&starts);
    CLEANUP(id_map_deinit) struct id_map latest_by_pid = {0};
    // A process that was found running can come before its parent.
    size_t found = 0;
    for (; found < starts.count && !starts.items[found].time_ns; found++)
        add_program(tree, model, starts.items[found].who, &programs[starts.items[found].who],
                    &latest_by_pid);
    vector_for_each (node, &tree->nodes)
        node->parent =
            id_map_get(&latest_by_pid, 0, model->processes.items[node->program].parent_pid);
    for (size_t i = found; i < starts.count; i++)
        add_program(tree, model, starts.items[i].who, &programs[starts.items[i].who],
                    &latest_by_pid);
}

struct family {
    uint32_t first_child, next_sibling;
    bool is_listed;
};

struct visit {
    uint32_t number, depth;
};

static void list_subtree(struct process_tree *tree, struct family *families, uint32_t root)
{
    AUTO_VECTOR VECTOR(struct visit) pending = {0};
    vector_push(&pending, {root});
    while (pending.count) {
        struct visit next = pending.items[--pending.count];
        struct family *family = &families[next.number];
        struct process_node *node = &tree->nodes.items[next.number];
        if (next.number != root && family->next_sibling)
            vector_push(&pending, {family->next_sibling, next.depth});
        if (family->is_listed)
            continue;
        family->is_listed = true;
        node->depth = next.depth;
        if (node->is_selected)
            vector_push(&tree->order, next.number);
        if (family->first_child)
            vector_push(&pending, {family->first_child, next.depth + node->is_selected});
    }
}

void process_tree_init(struct process_tree *tree, const struct selection *selection)
{
    *tree = (struct process_tree){0};
    vector_slot(&tree->nodes, 0);
    vector_slot(&tree->numbers, selection->model->processes.count);
    list_nodes(tree, selection);
    AUTO_FREE struct family *families = allocate(tree->nodes.count, sizeof(*families));
    for (uint32_t number = (uint32_t)tree->nodes.count - 1; number > 0; number--) {
        struct family *parent = &families[tree->nodes.items[number].parent];
        families[number].next_sibling = parent->first_child;
        parent->first_child = number;
    }
    // Start from every node, since in a damaged trace some do not descend from node 0.
    for (uint32_t number = 0; number < tree->nodes.count; number++)
        list_subtree(tree, families, number);
}

struct timing {
    struct process_tree *tree;
    struct span_cutter cutter;
    struct schedule schedule;
};

static struct process_node *node_of(const struct timing *timing, uint32_t thread)
{
    uint32_t process = timing->cutter.selection->model->threads.items[thread].process;
    return &timing->tree->nodes.items[timing->tree->numbers.items[process]];
}

static void take_span(void *context, const struct span *whole, uint32_t cause)
{
    struct timing *timing = context;
    if (whole->activity == ACTIVITY_RUNNING)
        for (const struct span *span = span_cutter_first(&timing->cutter, whole); span;
             span = span_cutter_next(&timing->cutter))
            node_of(timing, span->thread)->cpu_ns += span->end_ns - span->start_ns;
}

static void take_stretch(void *context, const struct stretch *stretch)
{
    struct timing *timing = context;
    uint32_t thread = schedule_cause(&timing->schedule, stretch->cause)->key.thread;
    node_of(timing, thread)->path_ns += stretch->end_ns - stretch->start_ns;
}

void process_tree_add_times(struct process_tree *tree, const struct selection *selection)
{
    const struct model *model = selection->model;
    struct timing timing = {tree, {selection}};
    if (!timeline_has_switches(model)) {
        uint32_t source = selection_main_source(selection);
        tree->has_cpu_time = model->sources.items[source].is_timer;
        vector_for_each (sample, &selection->samples)
            if (model->samples.source[*sample] == source)
                node_of(&timing, model->samples.thread[*sample])->cpu_ns +=
                    model->samples.period[*sample];
        return;
    }
    struct time_range range = {selection->from_ns, selection->to_ns};
    schedule_init(&timing.schedule, model, range, take_span, &timing);
    schedule_finish(&timing.schedule);
    struct subject_span command;
    tree->has_cpu_time = true;
    tree->has_path = timeline_has_wakeups(model) &&
                     target_command(model_property(model, "target") ?: "") &&
                     find_command_span(model, &command);
    if (tree->has_path)
        walk_path(&timing.schedule, command.thread,
                  (struct time_range){maximum(command.range.first_ns, range.first_ns),
                                      minimum(command.range.last_ns, range.last_ns)},
                  0, take_stretch, &timing);
    schedule_deinit(&timing.schedule);
}
