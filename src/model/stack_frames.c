#include "model/stack_frames.h"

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

void model_list_frames(const struct model *model, uint32_t stack, enum stack_ending ending,
                       struct stack_frames *frames)
{
    frames->count = 0;
    for (; stack; stack = model->stacks.items[stack].parent)
        model_add_calls(model, model->stacks.items[stack].frame, frames);
    if (frames->count && ending != STACK_COMPLETE)
        add_placeholder(TRUNCATED_NAME, frames);
}

void stack_id_list_frames(const struct model *model, uint64_t stack_id, struct stack_frames *frames)
{
    frames->count = 0;
    if (stack_of_id(stack_id) >= model->stacks.count)
        return;
    model_list_frames(model, (uint32_t)stack_of_id(stack_id), STACK_COMPLETE, frames);
    // A sample whose stack was lost still counts.
    if (!frames->count)
        add_placeholder(UNKNOWN_NAME, frames);
    if (stack_id_is_truncated(stack_id))
        add_placeholder(TRUNCATED_NAME, frames);
}
