// The processes of a trace as a tree. A process is one through all its execs, under its last
// program.
#pragma once

#include "select/selection.h"

struct process_node {
    uint32_t program; // The model's process for the last program.
    uint32_t parent;  // Its number, or 0.
    uint32_t depth;   // Among the selected ones.
    uint64_t start_ns, end_ns;
    bool has_ended, is_selected;
    uint64_t cpu_ns, path_ns;
};

struct process_tree {
    VECTOR(struct process_node) nodes; // By number, from 1.
    struct id_vector numbers;          // By the model's process.
    struct id_vector order; // The selected ones' numbers, each parent before its children.
    bool has_cpu_time, has_path;
};

// Leaves out CPU times and the critical path. `process_tree_add_times` adds those, in a pass over
// the events.
void process_tree_init(struct process_tree *tree, const struct selection *selection);
void process_tree_add_times(struct process_tree *tree, const struct selection *selection);
void process_tree_deinit(struct process_tree *tree);

// The columns of the table `processes`, from parent_pid on.
void put_process_node(struct table *table, const struct model *model,
                      const struct process_tree *tree, const struct process_node *node);
// Adds a headline, the table `processes`, and warnings of what the trace lacks.
struct table *add_process_tree(const struct selection *selection, bool only_critical,
                               struct answer *answer);
