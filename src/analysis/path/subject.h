// The spans of time that a question about the critical path is about.
#pragma once

#include "select/selection.h"

// Without these options, the filters choose: a thread and its times, or instances by --within.
struct subject_request {
    const char *slowest; // A name of instances, or NULL.
    const char *id;      // Of an activity, as it was typed, or NULL.
};

struct subject_span {
    uint32_t thread; // The thread that the span ends on.
    struct time_range range;
};

struct subject_spans VECTOR_OF(struct subject_span);

struct subject {
    struct subject_spans chosen;
    bool is_sum;                // Of several threads, or of the instances that --within keeps.
    struct subject_spans usual; // A sample of the other instances, for comparison.
    uint64_t usual_count;
    struct time_range range; // Covers all the chosen and usual spans.
    char *description;       // Such as "The command"; or for a sum, what each span is.
};

MUST_CHECK struct error *subject_init(struct subject *subject, struct model *model,
                                      const struct selection *selection,
                                      const struct subject_request *request);
void subject_deinit(struct subject *subject);

// The life of the command, or of the first process that was attached to. False if there is neither.
bool find_command_span(const struct model *model, struct subject_span *ret);
