// One number for a stack and whether it was unwound to its root, which is all that it takes to show
// it. It has a meaning only within its trace.
#pragma once

#include "model/stack_frames.h"

static inline uint64_t stack_id_of(uint32_t stack, unsigned ending)
{
    return (uint64_t)stack << 1 | (ending != STACK_COMPLETE);
}

static inline uint64_t stack_of_id(uint64_t stack_id)
{
    return stack_id >> 1;
}

static inline bool stack_id_is_truncated(uint64_t stack_id)
{
    return stack_id & 1;
}

// Replaces `frames` with those that `export` gives the stack; or with none, if there is no such id.
// Those past the first `limit`, which is not 0, may be left out.
void stack_id_list_frames(const struct model *model, uint64_t stack_id, uint64_t limit,
                          struct stack_frames *frames);
