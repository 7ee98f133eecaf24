// One question of the page, with its options read. Each answerer looks at those that it needs.
#pragma once

#include "analysis/path/subject.h"
#include "select/events.h"
#include "tables/group_by.h"
#include "viewer/viewed_trace.h"

struct question {
    const char *name;
    struct viewed_traces *traces;
    uint64_t trace_number;
    struct viewed_trace *trace;
    const struct model *model;

    // What it is about.
    struct filter filter;
    struct event_filter events;
    struct group_request grouping;
    struct subject_request subject;
    const char *module, *function;
    const char *stacks;   // In place of the samples, those that --source would name.
    const char *matching; // Only the stacks that have it in the name of a function or a module.
    bool is_upward, only_critical;
    struct id_vector old_traces, new_traces; // Of a comparison.
    struct text_vector names;                // Of the rows that are meant, or any other words.
    const char *sort;                        // A column, with a minus in front to descend.

    // Which part of the answer is wanted.
    uint64_t item, first, count, track, lane, width;
    bool has_item;
    const char *path;          // The keys of branches, from the root, with dots between.
    double left, right, least; // Times, and the lightest branch.

    // The same for two questions that have the same filter, or that are about the same thing.
    const char *filter_key, *key;
    // What the rows of a grouped answer are read from, as it is packed.
    struct selected_events grouped_events;
    struct row_groups groups;
    char *words;
    struct arena arena;
};

// It takes over `words`, even if it fails.
MUST_CHECK struct error *question_init(struct question *question, struct viewed_traces *traces,
                                       char *words, size_t size);
void question_deinit(struct question *question);

// A filter, applied.
struct chosen {
    struct filter filter;
    struct selection selection;
    struct model *model; // The trace's, unless the filter needed one of its own.
    bool owns_model;
    struct text_vector remarks;
};

// It lasts for this question.
MUST_CHECK struct error *question_choose(struct question *question, struct chosen **ret);
MUST_CHECK struct error *question_select(struct question *question, const struct selection **ret);
