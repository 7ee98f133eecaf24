#include "model/stack_frames.h"

#include "model/deep_stacks.h"
#include "model/stack_id.h"

static void add_call(const struct model *model, uint32_t frame_id, struct model_location place,
                     struct stack_frames *frames)
{
    const struct model_frame *frame = &model->frames.items[frame_id];
    const struct model_module *module = &model->modules.items[frame->module];
    const struct model_function *function =
        &model->functions.items[place.function ?: frame->function];
    vector_push(frames, {function->short_name, module->name, model->files.items[place.file].path,
                         frame->address, place.line, place.function != 0,
                         module->kind == MODULE_KERNEL, frame_id, function->name});
}

void model_add_calls(const struct model *model, uint32_t frame_id, struct stack_frames *frames)
{
    const struct model_frame *frame = &model->frames.items[frame_id];
    struct model_location own = {0};
    for (uint32_t depth = 0; depth < frame->location_count; depth++) {
        struct model_location place = model->locations.items[frame->first_location + depth];
        if (place.function)
            add_call(model, frame_id, place, frames);
        else
            own = place;
    }
    add_call(model, frame_id, own, frames);
}

static void add_placeholder(const char *name, struct stack_frames *frames)
{
    vector_push(frames, {name, name, .own_name = name});
}

// Appends at most `count` frames, each with its inlined calls.
static void add_frames(const struct model *model, uint32_t stack, uint64_t count,
                       struct stack_frames *frames)
{
    for (; stack && count; stack = model->stacks.items[stack].parent, count--)
        model_add_calls(model, model->stacks.items[stack].frame, frames);
}

void model_list_frames(const struct model *model, uint32_t stack, enum stack_ending ending,
                       struct stack_frames *frames)
{
    frames->count = 0;
    add_frames(model, stack, UINT64_MAX, frames);
    if (frames->count && ending != STACK_COMPLETE)
        add_placeholder(TRUNCATED_NAME, frames);
}

void model_list_end_frames(const struct model *model, uint32_t stack, struct stack_frames *frames)
{
    const struct stack_depth *deep = model_deep_stack(model, stack);
    frames->count = 0;
    add_frames(model, stack, deep ? KEPT_INNER_FRAMES : UINT64_MAX, frames);
    if (deep) {
        add_placeholder(OMITTED_NAME, frames);
        add_frames(model, deep->outer_part, UINT64_MAX, frames);
    }
}

size_t model_list_inner_frames(const struct model *model, uint32_t stack, enum stack_ending ending,
                               uint64_t limit, struct stack_frames *frames)
{
    const struct stack_depth *deep = model_deep_stack(model, stack);
    if (!deep || limit >= deep->frames) {
        model_list_frames(model, stack, ending, frames);
        return frames->count;
    }
    frames->count = 0;
    add_frames(model, stack, limit, frames);
    return deep->calls + (ending != STACK_COMPLETE);
}

void stack_id_list_frames(const struct model *model, uint64_t stack_id, uint64_t limit,
                          struct stack_frames *frames)
{
    frames->count = 0;
    if (stack_of_id(stack_id) >= model->stacks.count)
        return;
    if (model_list_inner_frames(model, (uint32_t)stack_of_id(stack_id), STACK_COMPLETE, limit,
                                frames) > frames->count)
        return;
    // A sample whose stack was lost still counts.
    if (!frames->count)
        add_placeholder(UNKNOWN_NAME, frames);
    if (stack_id_is_truncated(stack_id))
        add_placeholder(TRUNCATED_NAME, frames);
}
