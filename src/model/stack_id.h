// A stack id packs a stack and whether it was unwound to its root, which is all that is needed to
// show it. The id is valid only within its trace.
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

// Replaces `frames` with the stack's frames as `export` lists them, or with none if the id does not
// exist. Frames past the first `limit` may be left out. `limit` must not be 0.
void stack_id_list_frames(const struct model *model, uint64_t stack_id, uint64_t limit,
                          struct stack_frames *frames);
