#include "capture/stack_copies.h"

#include "capture/drainers.h"

#define WORD sizeof(uint64_t)
#define MAX_COPY_BEFORE_LINK (60U * 1024)

void stack_request(struct perf_event_attr *attributes, uint32_t copy_size)
{
    attributes->sample_type |=
        PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    attributes->sample_regs_user = architecture_native()->perf_register_mask;
    attributes->sample_stack_user = copy_size;
    attributes->exclude_callchain_user = true;
    // Newer kernels refuse it even if it would be empty.
    attributes->exclude_callchain_kernel = attributes->exclude_kernel;
}

void stack_request_link(struct perf_event_attr *attributes)
{
    const struct architecture *architecture = architecture_native();
    if (!architecture->has_link_register)
        return;
    attributes->sample_type |= PERF_SAMPLE_REGS_INTR;
    attributes->sample_regs_intr = UINT64_C(1) << architecture->return_address;
    // The kernel cuts the copy to fit a record, without leaving room for what comes after it.
    attributes->sample_stack_user = minimum(attributes->sample_stack_user, MAX_COPY_BEFORE_LINK);
}

size_t stack_measure_kernel(struct stack_parts *parts, const struct ring *ring, size_t offset)
{
    *parts = (struct stack_parts){offset + WORD, ring_word(ring, offset)};
    size_t next = parts->kernel_frames + parts->kernel_frame_count * WORD;
    if (parts->kernel_frame_count && ring_word(ring, parts->kernel_frames) >= PERF_CONTEXT_MAX) {
        parts->kernel_frames += WORD;
        parts->kernel_frame_count--;
    }
    return next;
}

void stack_measure_user(struct stack_parts *parts, const struct ring *ring, size_t offset)
{
    parts->abi = ring_word(ring, offset);
    parts->registers = offset + WORD;
    if (parts->abi != PERF_SAMPLE_REGS_ABI_NONE)
        parts->register_count = __builtin_popcountll(architecture_native()->perf_register_mask);
    size_t next = parts->registers + parts->register_count * WORD;

    parts->stack_room = ring_word(ring, next);
    parts->stack = next + WORD;
    if (parts->stack_room)
        parts->stack_size =
            minimum(ring_word(ring, parts->stack + parts->stack_room), parts->stack_room);
}

void stack_read_link(struct stack_parts *parts, const struct ring *ring)
{
    size_t abi = parts->stack + (parts->stack_room ? parts->stack_room + WORD : 0);
    if (architecture_native()->has_link_register && parts->kernel_frame_count &&
        ring_word(ring, abi) != PERF_SAMPLE_REGS_ABI_NONE)
        parts->kernel_link = ring_word(ring, abi + WORD);
}

void stack_place_leaf(struct stack_parts *parts, const struct ring *ring, process_address address)
{
    unsigned mode = record_cpu_mode(ring_header(ring));
    if (mode == PERF_RECORD_MISC_USER) {
        parts->kernel_frame_count = 0;
    } else if (mode == PERF_RECORD_MISC_KERNEL && address) {
        parts->kernel_frame_count = maximum(parts->kernel_frame_count, 1U);
        parts->kernel_leaf = address;
    }
}

struct sample_message *stack_send(struct stream_set *streams, struct message origin,
                                  const struct ring *ring, const struct stack_parts *parts,
                                  unsigned max_kernel_frames)
{
    const struct architecture *architecture = architecture_native();
    struct registers registers = {0};
    if (parts->register_count) {
        uint64_t values[64];
        ring_copy(ring, parts->registers, values, parts->register_count * WORD);
        architecture->read_perf_registers(values, &registers);
    }
    uint16_t life;
    size_t stack_size =
        stack_tops_trim(streams->stack_tops, origin.tid,
                        registers.values[architecture->stack_pointer], parts->stack_size, &life);
    size_t frames_size = parts->kernel_frame_count * WORD;
    struct sample_message *sample =
        send_message(streams->sender, origin, sizeof(*sample) + frames_size + stack_size);
    unsigned mode = record_cpu_mode(ring_header(ring));
    *sample = (struct sample_message){
        .header = sample->header,
        .mode = mode == PERF_RECORD_MISC_USER ? MODE_USER : MODE_KERNEL,
        .in_guest = mode == PERF_RECORD_MISC_GUEST_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER,
        .user_state = parts->abi == PERF_SAMPLE_REGS_ABI_NONE ? USER_NONE
                      : parts->abi == PERF_SAMPLE_REGS_ABI_64 || architecture->compat
                          ? USER_NATIVE
                          : USER_FOREIGN,
        .registers = registers,
        .kernel_link = parts->kernel_link,
        .kernel_stack_cut = parts->kernel_frame_count >= maximum(max_kernel_frames, 1U),
        .stack_copy_full = stack_size && stack_size == parts->stack_room,
        .stack_trimmed = stack_size < parts->stack_size,
        .life = life,
        .kernel_frame_count = (uint32_t)parts->kernel_frame_count,
        .stack = {registers.values[architecture->stack_pointer], stack_size},
    };
    ring_copy(ring, parts->kernel_frames, sample->data, frames_size);
    if (parts->kernel_leaf)
        sample->data[0] = parts->kernel_leaf;
    void *stack = sample->data + parts->kernel_frame_count;
    if (streams->drainers && stack_size)
        drainers_copy(streams->drainers, ring, parts->stack, stack, stack_size);
    else
        ring_copy(ring, parts->stack, stack, stack_size);
    return sample;
}
