#include "model/deep_stacks.h"

#include "base/memory.h"

#define MAX_STACK_DEPTH (1U << 20) // More than is recorded.
#define MAX_SPELLED_FRAMES 4000000
// How many callers are searched for a repeat of a frame.
#define LONGEST_CYCLE 256

static uint32_t count_calls(const struct model *model, const struct model_frame *frame)
{
    uint32_t calls = 1;
    for (uint32_t i = 0; i < frame->location_count; i++)
        calls += model->locations.items[frame->first_location + i].function != 0;
    return calls;
}

static bool has_deep_stack(const struct model *model)
{
    if (model->stacks.count <= DEEP_STACK_FRAMES)
        return false;
    AUTO_FREE uint16_t *depths = allocate(model->stacks.count, sizeof(*depths));
    for (size_t id = 1; id < model->stacks.count; id++)
        if ((depths[id] = depths[model->stacks.items[id].parent] + 1) > DEEP_STACK_FRAMES)
            return true;
    return false;
}

void model_measure_stacks(struct model *model)
{
    model_forget_depths(model);
    if (!has_deep_stack(model))
        return;
    vector_slot(&model->depths, model->stacks.count - 1);
    struct stack_depth *depths = model->depths.items;
    bool has_cut = false;
    for (uint32_t id = 1; id < model->stacks.count; id++) {
        struct model_stack *stack = &model->stacks.items[id];
        struct stack_depth above = depths[stack->parent];
        depths[id] = (struct stack_depth){
            above.frames + 1, above.calls + count_calls(model, model_leaf_frame(model, id)),
            above.frames < KEPT_OUTER_FRAMES ? id : above.outer_part};
    }
    for (uint32_t id = 1; id < model->stacks.count; id++) {
        if (depths[id].frames > MAX_STACK_DEPTH) {
            depths[id] = (struct stack_depth){0};
            model->stacks.items[id].parent = 0;
            has_cut = true;
        }
    }
    if (has_cut)
        vector_push(&model->incidents,
                    {0, INCIDENT_NOTE, INCIDENT_NO_CPU,
                     .text = string_pool_intern(
                         &model->names, "stacks that are deeper than 1,048,576 frames, which is "
                                        "the limit, show only their innermost function")});
}

void model_forget_depths(struct model *model)
{
    model->depths.count = 0;
}

bool model_must_shorten(const struct model *model, uint32_t stack, uint64_t *spent)
{
    const struct stack_depth *deep = model_deep_stack(model, stack);
    if (!deep || *spent >= MAX_SPELLED_FRAMES)
        return deep;
    *spent += deep->frames;
    return false;
}

static bool repeats_a_frame(const struct model_stack *stacks, uint32_t id)
{
    uint32_t above = stacks[id].parent;
    for (unsigned step = 0; above && step < LONGEST_CYCLE; step++, above = stacks[above].parent)
        if (stacks[above].frame == stacks[id].frame)
            return true;
    return false;
}

void model_fold_recursion(struct model *model)
{
    struct model_stack *stacks = model->stacks.items;
    AUTO_FREE bool *is_repeat = allocate(model->depths.count, sizeof(*is_repeat));
    for (uint32_t id = 1; id < model->depths.count; id++) {
        if (is_repeat[stacks[id].parent])
            stacks[id].parent = stacks[stacks[id].parent].parent;
        is_repeat[id] =
            model->depths.items[id].frames > KEPT_OUTER_FRAMES && repeats_a_frame(stacks, id);
    }
    model_forget_depths(model);
}
