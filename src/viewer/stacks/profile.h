// A selection's weight on each node of a stack shape.
#pragma once

#include "viewer/question.h"
#include "viewer/stacks/shape.h"

enum profile_form {
    PROFILE_OF_SELVES,
    PROFILE_OF_TOTALS, // Each node has the weight of all below it too.
};

struct profile {
    struct stack_shape *shape;
    struct weight *weights; // By node.
    struct weight whole;    // Before the question's `matching` left any stack out.
    unsigned users;
};

// Returns the profile of the question's selection, `stacks` and `matching`. The caller releases it.
MUST_CHECK struct error *profile_of_question(struct question *question, enum profile_form form,
                                             struct profile **ret);
// Returns the profile of all non-idle samples of a trace's main source.
MUST_CHECK struct error *profile_of_run(struct viewed_traces *traces, uint64_t number,
                                        enum profile_form form, struct profile **ret);
// Takes a `struct profile`, or NULL.
void profile_release(void *value);

static inline void weight_subtract(struct weight *weight, struct weight less)
{
    weight->samples -= less.samples;
    weight->rows -= less.rows;
    weight->value -= less.value;
}
