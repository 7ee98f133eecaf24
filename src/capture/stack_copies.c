#include "capture/stack_copies.h"

#include "capture/copier/copier.h"
#include "capture/copier/layout.h"
#include "capture/drainers.h"

#define WORD sizeof(uint64_t)
#define MAX_COPY_BEFORE_LINK (60U * 1024)

static uint64_t register_mask(bool is_copy_in_record)
{
    const struct architecture *architecture = architecture_native();
    return is_copy_in_record ? architecture->perf_register_mask : architecture->perf_sp_and_pc_mask;
}

void stack_request(struct perf_event_attr *attributes, uint32_t copy_size)
{
    attributes->sample_type |=
        PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | (copy_size ? PERF_SAMPLE_STACK_USER : 0);
    attributes->sample_regs_user = register_mask(copy_size);
    attributes->sample_stack_user = copy_size;
    attributes->exclude_callchain_user = true;
    // Newer kernels refuse a kernel callchain here, even if it would be empty.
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

void stack_measure_user(struct stack_parts *parts, const struct ring *ring, size_t offset,
                        enum copy_timing timing)
{
    parts->timing = timing;
    parts->abi = ring_word(ring, offset);
    parts->registers = offset + WORD;
    if (parts->abi != PERF_SAMPLE_REGS_ABI_NONE)
        parts->register_count = __builtin_popcountll(register_mask(timing == COPY_IN_RECORD));
    size_t next = parts->registers + parts->register_count * WORD;

    parts->stack = next;
    if (timing != COPY_IN_RECORD)
        return;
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

// A copy of either kind, still in its ring.
struct user_copy {
    struct copied_stack stack;
    enum stack_ending past_copy;
    bool trimmed;
    uint16_t life;
};

static struct user_copy copy_in_record(const struct stream *stream, const struct ring *ring,
                                       const struct stack_parts *parts, struct copy_key key,
                                       struct copied_chunk *chunk)
{
    struct user_copy copy = {{ring, chunk, 1}};
    size_t size = stack_tops_trim(stream->set->stack_tops, key.origin.tid, key.stack_pointer,
                                  parts->stack_size, &copy.life);
    *chunk = (struct copied_chunk){{key.stack_pointer, size}, parts->stack};
    copy.past_copy = size && size == parts->stack_room ? STACK_BEYOND_COPY : 0;
    copy.trimmed = size < parts->stack_size;
    return copy;
}

static struct user_copy copy_of_copier(const struct stream *stream, struct copy_key key,
                                       struct registers *registers)
{
    struct user_copy copy;
    copy.stack = copier_take(stream->set->copier, stream, key, &copy.life);
    if (copy.stack.chunk_count)
        architecture_native()->read_kernel_registers(copy.stack.registers, registers);
    unsigned flags = copy.stack.flags;
    copy.past_copy = !(flags & CHUNK_LAST)    ? STACK_COPY_LOST
                     : flags & CHUNK_AT_LIMIT ? STACK_BEYOND_LIMIT
                     : flags & CHUNK_AT_GUESS ? STACK_BEYOND_COPY
                                              : 0;
    copy.trimmed = flags & CHUNK_TRIMMED && !copy.past_copy;
    return copy;
}

static bool starts_piece(const struct copied_stack *stack, size_t index)
{
    const struct copied_chunk *chunk = &stack->chunks[index];
    return index && chunk->piece.size &&
           chunk->piece.start != chunk[-1].piece.start + chunk[-1].piece.size;
}

// Chunks that adjoin make one piece.
static void put_pieces(struct sample_message *sample, const struct copied_stack *stack,
                       uint8_t *out, struct drainers *drainers)
{
    struct stack_piece *piece = &sample->stack,
                       *next = (void *)(sample->data + sample->kernel_frame_count);
    for (size_t i = 0; i < stack->chunk_count; i++) {
        const struct copied_chunk *chunk = &stack->chunks[i];
        if (starts_piece(stack, i))
            *(piece = next++) = chunk->piece;
        else if (i)
            piece->size += chunk->piece.size;
        else
            *piece = chunk->piece;
        if (drainers && chunk->piece.size)
            drainers_copy(drainers, stack->ring, chunk->offset, out, chunk->piece.size);
        else
            ring_copy(stack->ring, chunk->offset, out, chunk->piece.size);
        out += chunk->piece.size;
    }
}

struct sample_message *stack_send(const struct stream *stream, struct message origin,
                                  const struct ring *ring, const struct stack_parts *parts,
                                  unsigned max_kernel_frames)
{
    const struct architecture *architecture = architecture_native();
    struct registers registers = {0};
    struct copied_chunk in_record;
    struct user_copy copy = {0};
    if (parts->register_count && parts->timing != COPY_IN_RECORD) {
        registers.values[architecture->stack_pointer] = ring_word(ring, parts->registers);
        registers.pc = ring_word(ring, parts->registers + WORD);
    } else if (parts->register_count) {
        uint64_t values[64];
        ring_copy(ring, parts->registers, values, parts->register_count * WORD);
        architecture->read_perf_registers(values, &registers);
    }
    if (parts->register_count && !parts->of_outsider) {
        struct copy_key key = {origin, stream_record_time(stream, ring),
                               registers.values[architecture->stack_pointer], registers.pc,
                               parts->timing};
        copy = parts->timing == COPY_IN_RECORD
                   ? copy_in_record(stream, ring, parts, key, &in_record)
                   : copy_of_copier(stream, key, &registers);
    }
    size_t frames_size = parts->kernel_frame_count * WORD, stack_size = 0, more_pieces = 0;
    for (size_t i = 0; i < copy.stack.chunk_count; i++) {
        stack_size += copy.stack.chunks[i].piece.size;
        more_pieces += starts_piece(&copy.stack, i);
    }
    // A queue that publishes here has the drainers release the rings, but only up to their tails.
    uint8_t *stack_bytes;
    struct sample_message *sample =
        send_stack(stream->sender, origin,
                   sizeof(*sample) + frames_size + more_pieces * sizeof(struct stack_piece),
                   stack_size, &stack_bytes);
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
        .past_copy = copy.past_copy,
        .stack_trimmed = copy.trimmed,
        .of_outsider = parts->of_outsider,
        .life = copy.life,
        .kernel_frame_count = (uint32_t)parts->kernel_frame_count,
        .more_pieces = (uint32_t)more_pieces,
        .stack_bytes = stack_bytes,
        .returned_from = parts->returned_from,
    };
    ring_copy(ring, parts->kernel_frames, sample->data, frames_size);
    if (parts->kernel_leaf)
        sample->data[0] = parts->kernel_leaf;
    put_pieces(sample, &copy.stack, stack_bytes, stream->set->drainers);
    return sample;
}
