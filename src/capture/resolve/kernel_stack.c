#include "capture/resolve/kernel_stack.h"

struct builder {
    struct kernel_frames *kernel;
    const struct sample_message *sample;
    struct id_vector *frames;
    unsigned traits;
    struct kernel_frame last, before_last;
};

// With fexit, a function calls a trampoline, and that calls the rest of the function.
static bool is_through_fexit(const struct builder *builder, struct kernel_frame caller)
{
    return builder->last.traits & KERNEL_TRAMPOLINE && caller.function &&
           caller.function == builder->before_last.function;
}

static void add_frame(struct builder *builder, process_address address, bool is_last)
{
    struct kernel_frame frame = kernel_frame(builder->kernel, address);
    if (!builder->frames->count) {
        if (builder->sample->header.kind == MESSAGE_STACK && frame.traits & KERNEL_TRACING)
            return;
        if (builder->sample->is_maskable && frame.traits & KERNEL_UNMASKING && !is_last) {
            builder->traits |= KERNEL_WAS_MASKED;
            return;
        }
        if (builder->traits & KERNEL_WAS_MASKED)
            vector_push(builder->frames, kernel_interrupts_off_frame(builder->kernel, address));
    }
    if (is_through_fexit(builder, frame))
        builder->frames->count--;
    else
        vector_push(builder->frames, frame.id);
    builder->before_last = builder->last;
    builder->last = frame;
    builder->traits |= frame.traits;
}

unsigned kernel_stack_append(struct kernel_frames *kernel, const struct sample_message *sample,
                             struct id_vector *ret)
{
    struct builder builder = {kernel, sample, ret};
    uint32_t count = sample->kernel_frame_count;
    if (sample->in_guest)
        vector_push(ret, kernel_guest_frame(kernel));
    for (uint32_t i = 0; i < count; i++) {
        add_frame(&builder, sample->data[i] - (i > 0), i + 1 == count);
        process_address link =
            i == 0 && sample->kernel_link
                ? kernel_caller_in_link(kernel, sample->data, count, sample->kernel_link)
                : 0;
        if (link)
            add_frame(&builder, link - 1, count == 1);
    }
    return builder.traits;
}
