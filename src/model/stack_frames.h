// A stack as people read it, with the calls that were inlined.
#pragma once

#include "model/model.h"

struct stack_frame {
    const char *function, *module;
    const char *file; // Or NULL.
    uint64_t address; // In the module.
    uint32_t line;
    bool is_inlined, in_kernel;
    uint32_t frame;       // The frame's id in the model.
    const char *own_name; // The name that reports use, with a signature if overloaded.
};

// The innermost first.
struct stack_frames VECTOR_OF(struct stack_frame);

// Appends the calls that were inlined at a frame, and then its own.
void model_add_calls(const struct model *model, uint32_t frame_id, struct stack_frames *frames);
// Replaces `frames`. A stack that was not unwound to its root ends with [truncated].
void model_list_frames(const struct model *model, uint32_t stack, enum stack_ending ending,
                       struct stack_frames *frames);
// Like `model_list_frames` for a complete stack, but a deep stack gets only the frames at its two
// ends, with OMITTED_NAME between.
void model_list_end_frames(const struct model *model, uint32_t stack, struct stack_frames *frames);
// Replaces `frames` with the innermost `limit` at least. Returns how many the whole list has.
size_t model_list_inner_frames(const struct model *model, uint32_t stack, enum stack_ending ending,
                               uint64_t limit, struct stack_frames *frames);
