// Stacks of many thousand frames.
//
// The model has a node for each level of a recursion, however many samples share it. But whatever
// spells out each stack costs their number times their depth, unless it shortens them.
#pragma once

#include "model/model.h"

// More than fit in 64 KiB. Nothing is shortened in a trace that has no deeper stack.
#define DEEP_STACK_FRAMES 5000
// What stands for the middle of a shortened stack.
#define OMITTED_NAME "[...]"
// How many frames a shortened stack keeps at its ends.
#define KEPT_INNER_FRAMES 256
#define KEPT_OUTER_FRAMES 64

// Once all the definitions are in. Cuts the stacks that are past the limit.
void model_measure_stacks(struct model *model);
// No stack then counts as deep.
void model_forget_depths(struct model *model);

// NULL unless the stack is deep.
static inline const struct stack_depth *model_deep_stack(const struct model *model, uint32_t stack)
{
    return stack < model->depths.count && model->depths.items[stack].frames > DEEP_STACK_FRAMES
               ? &model->depths.items[stack]
               : NULL;
}

// Whether an answer that has spelled out `*spent` frames of deep stacks must shorten this one. If
// not, its frames are added.
bool model_must_shorten(const struct model *model, uint32_t stack, uint64_t *spent);

// Takes repeated calls out of the deep stacks. Each keeps its innermost frame, its outermost ones
// and one of every other, so the time in and under each function stays as it was.
void model_fold_recursion(struct model *model);
