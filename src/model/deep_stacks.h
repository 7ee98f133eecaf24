// Stacks of many thousand frames.
//
// The model has one node for each level of a recursion, however many samples share it. Output that
// lists every stack in full costs the number of stacks times their depth, so it shortens deep ones.
#pragma once

#include "model/model.h"

// More frames than fit in 64 KiB of stack. Only stacks deeper than this are ever shortened.
#define DEEP_STACK_FRAMES 5000
// What stands for the middle of a shortened stack.
#define OMITTED_NAME "[...]"
// How many frames a shortened stack keeps at its ends.
#define KEPT_INNER_FRAMES 256
#define KEPT_OUTER_FRAMES 64

// Computes the depths of stacks, and cuts those past the limit. Call once all definitions are read.
void model_measure_stacks(struct model *model);
// Drops the computed depths, after which no stack counts as deep.
void model_forget_depths(struct model *model);

// NULL unless the stack is deep.
static inline const struct stack_depth *model_deep_stack(const struct model *model, uint32_t stack)
{
    return stack < model->depths.count && model->depths.items[stack].frames > DEEP_STACK_FRAMES
               ? &model->depths.items[stack]
               : NULL;
}

// Whether `stack` must be shortened, given that `*spent` frames of deep stacks have been listed
// already. If a deep stack still fits the budget, its frames are added to `*spent`.
bool model_must_shorten(const struct model *model, uint32_t stack, uint64_t *spent);

// Removes repeated calls from deep stacks. A stack keeps its innermost frame, its outermost frames
// and one copy of each other frame, so every function's self and inclusive time is unchanged.
void model_fold_recursion(struct model *model);
