// The table of kerntide processes.
#include "analysis/path/sentences.h"
#include "analysis/path/subject.h"
#include "analysis/process_tree.h"
#include "model/recorder.h"

#define SIGNAL_STATUS 128 // A shell adds it to the signal.

// Returns the process with its exit status. For the command, the trace's end row can supply that.
static struct model_process ending_of(const struct model *model, const struct process_node *node)
{
    struct model_process process = model->processes.items[node->program];
    struct subject_span command;
    if (!process.ending && !node->parent && node->has_ended &&
        (model->end.command_ending == COMMAND_EXITED ||
         model->end.command_ending == COMMAND_KILLED) &&
        find_command_span(model, &command) &&
        model_thread_names(model, command.thread).pid == process.pid) {
        process.ending = (enum command_ending)model->end.command_ending;
        process.code = (uint32_t)model->end.command_code;
    }
    return process;
}

void put_process_node(struct table *table, const struct model *model,
                      const struct process_tree *tree, const struct process_node *node)
{
    struct model_process process = ending_of(model, node);
    bool is_killed = process.ending == COMMAND_KILLED;
    table_id_if(table, "parent_pid", COLUMN_HIDDEN,
                process.parent_pid && model_shows_id(model, process.parent_pid),
                process.parent_pid);
    table_count(table, "depth", COLUMN_HIDDEN, node->depth);
    table_ms(table, "start_ms", 0, node->start_ns);
    table_ms(table, "duration_ms", 0, node->end_ns - node->start_ns);
    table_ms_if(table, "cpu_ms", 0, tree->has_cpu_time, node->cpu_ns);
    table_ms_if(table, "path_ms", tree->has_path ? COLUMN_SPARSE : COLUMN_HIDDEN, tree->has_path,
                node->path_ns);
    table_heading(table, "critical_ms");
    table_id_if(table, "exit_status", 0, process.ending,
                process.code + (is_killed ? SIGNAL_STATUS : 0));
    table_heading(table, "status");
    table_id_if(table, "signal", COLUMN_HIDDEN, is_killed, process.code);
    table_boolean(table, "critical", COLUMN_HIDDEN, node->path_ns);
    table_text(table, "name", COLUMN_LABEL | COLUMN_INDENTED, process.name);
    table_text(table, "command", COLUMN_LABEL | COLUMN_COMMAND, process.command);
}

static void put_row(struct table *table, const struct model *model, const struct process_tree *tree,
                    const struct process_node *node)
{
    table_id(table, "pid", 0, model->processes.items[node->program].pid);
    put_process_node(table, model, tree, node);
    table_end_row(table);
}

static void warn_of_lacks(const struct model *model, const struct process_tree *tree,
                          bool only_critical, struct answer *answer)
{
    bool has_events = false, has_status = false, has_ends = false;
    vector_for_each (type, &model->event_types.by_id)
        has_events |= type->name && !type->level && text_starts_with(type->name, "process_") &&
                      text_equal(type->provider, KERNEL_PROVIDER);
    vector_for_each (node, &tree->nodes) {
        has_events |= model->processes.items[node->program].command != NULL;
        has_status |= model->processes.items[node->program].ending;
        has_ends |= node->has_ended && node->parent;
    }
    if (!has_events && !has_status)
        answer_warn(answer, "the trace has no command lines or exit statuses; %s",
                    advice_by_recorder(model, "record with --trace process, or with --profile why",
                                       "record with: " RECORD_CPU_ON_WINDOWS));
    else if (has_ends && !has_status)
        answer_warn(
            answer,
            "the trace has no exit statuses, and may lack the command lines of short processes; %s",
            advice_by_recorder(model, "record with sudo, which allows BPF",
                               "record with: " RECORD_CPU_ON_WINDOWS));
    if (!tree->has_cpu_time)
        answer_warn(answer, "the trace has no CPU times; %s",
                    advice_by_recorder(model, "record with -F 997, or with --profile why",
                                       "record with: " RECORD_CPU_ON_WINDOWS));
    if (!timeline_has_wakeups(model))
        answer_warn(answer, "the trace has no wake-ups, so no critical path is marked; %s",
                    advice_by_recorder(model, "record with: sudo kerntide record --profile why",
                                       "record with: " RECORD_CPU_ON_WINDOWS));
    else if (only_critical && !tree->has_path)
        answer_warn(answer,
                    "the trace has no command, and so no critical path; leave out --critical");
}

struct table *add_process_tree(const struct selection *selection, bool only_critical,
                               struct answer *answer)
{
    const struct model *model = selection->model;
    CLEANUP(process_tree_deinit) struct process_tree tree;
    process_tree_init(&tree, selection);
    process_tree_add_times(&tree, selection);
    struct table *table = answer_add_table(answer, "processes");
    table->sheet = "Processes";
    put_row(table_blank_row(table), model, &tree, tree.nodes.items);
    uint64_t critical = 0, cpu_ns = 0;
    vector_for_each (number, &tree.order) {
        const struct process_node *node = &tree.nodes.items[*number];
        critical += node->path_ns != 0;
        cpu_ns += node->cpu_ns;
        if (node->path_ns || !only_critical)
            put_row(table, model, &tree, node);
    }
    AUTO_VECTOR struct buffer text = {0};
    buffer_printf(&text, "%s process%s", format_count(tree.order.count).text,
                  tree.order.count == 1 ? "" : "es");
    if (tree.has_cpu_time)
        buffer_printf(&text, ", with %s of CPU time", format_span(cpu_ns).text);
    if (tree.has_path)
        buffer_printf(&text, "; %s on the critical path", format_count(critical).text);
    answer_headline(answer, "%s", buffer_text(&text));
    warn_of_lacks(model, &tree, only_critical, answer);
    return table;
}
