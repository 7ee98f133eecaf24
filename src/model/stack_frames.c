#include "model/stack_frames.h"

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

void model_list_frames(const struct model *model, uint32_t stack, enum stack_ending ending,
                       struct stack_frames *frames)
{
    frames->count = 0;
    for (; stack; stack = model->stacks.items[stack].parent) {
        uint32_t id = model->stacks.items[stack].frame;
        const struct model_frame *frame = &model->frames.items[id];
        struct model_location own = {0};
        for (uint32_t depth = 0; depth < frame->location_count; depth++) {
            struct model_location place = model->locations.items[frame->first_location + depth];
            if (place.function)
                add_call(model, id, place, frames);
            else
                own = place;
        }
        add_call(model, id, own, frames);
    }
    if (frames->count && ending != STACK_COMPLETE)
        vector_push(frames, {TRUNCATED_NAME, TRUNCATED_NAME, .own_name = TRUNCATED_NAME});
}
