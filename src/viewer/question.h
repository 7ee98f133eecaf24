// One question from the page, with its options parsed. Each answerer uses the options that it
// needs.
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

    // What the question is about.
    struct filter filter;
    struct event_filter events;
    struct group_request grouping;
    struct subject_request subject;
    const char *module, *function;
    const char *stacks;   // A --source name whose stacks replace the samples.
    const char *matching; // Keeps only stacks with this text in a function's or module's name.
    bool is_upward, only_critical;
    struct id_vector old_traces, new_traces; // Of a comparison.
    struct text_vector names; // The names of the rows that are meant, or other text arguments.
    const char *sort;         // A column, with a minus in front to descend.

    // Which part of the answer is wanted.
    uint64_t item, first, count, track, lane, width;
    bool has_item;
    const char *path;          // The keys of branches, from the root, with dots between.
    double left, right, least; // Two times, and the least weight of a branch.

    // Cache keys: `filter_key` covers the filter, and `key` all that the question is about.
    const char *filter_key, *key;
    // What the rows of a grouped answer are read from, as it is packed.
    struct selected_events grouped_events;
    struct row_groups groups;
    char *words;
    struct arena arena;
};

// Takes ownership of `words`, even on failure.
MUST_CHECK struct error *question_init(struct question *question, struct viewed_traces *traces,
                                       char *words, size_t size);
void question_deinit(struct question *question);

// A filter with the selection that it gives.
struct chosen {
    struct filter filter;
    struct selection selection;
    struct model *model; // The trace's model, or a private copy if `owns_model`.
    bool owns_model;
    struct text_vector remarks;
};

// Applies the question's filter. The result is valid during this question.
MUST_CHECK struct error *question_choose(struct question *question, struct chosen **ret);
MUST_CHECK struct error *question_select(struct question *question, const struct selection **ret);
