// The stack in a perf record: the kernel's frames, and a copy of the top of the user stack.
#pragma once

#include "binary/architecture.h"
#include "capture/copier/copies.h"

// Where the parts lie in a record.
struct stack_parts {
    size_t kernel_frames, kernel_frame_count;
    uint64_t abi;
    size_t registers, register_count;
    enum copy_timing timing;
    size_t stack, stack_room, stack_size; // If the copy is in the record.
    bool of_outsider;                     // The user stack is not wanted.
    process_address kernel_link;
    process_address kernel_leaf;   // In place of the first of the kernel's frames, or 0.
    process_address returned_from; // As in a stack_copy.
};

// Every record takes `copy_size` of the ring. The kernel copies only up to the end of the stack, so
// a shallow one costs space but no time. `copy_size` is 0 for an event that the copier serves.
void stack_request(struct perf_event_attr *attributes, uint32_t copy_size);
// Requests the link register, since a sample can interrupt a kernel function that has not saved it.
// Call this after stack_request. Does nothing on an architecture without a link register.
void stack_request_link(struct perf_event_attr *attributes);

// A tracepoint's fields lie between the two halves. stack_measure_kernel returns the offset of what
// follows.
size_t stack_measure_kernel(struct stack_parts *parts, const struct ring *ring, size_t offset);
void stack_measure_user(struct stack_parts *parts, const struct ring *ring, size_t offset,
                        enum copy_timing timing);
void stack_read_link(struct stack_parts *parts, const struct ring *ring);
// `address` is a sample's PERF_SAMPLE_IP. For a precise event only that is exact: the kernel's
// frames are from where the interrupt arrived, some instructions later.
void stack_place_leaf(struct stack_parts *parts, const struct ring *ring, process_address address);

// Queues the stack as a message of `origin.kind`. The caller may fill in the rest of the message.
struct sample_message *stack_send(const struct stream *stream, struct message origin,
                                  const struct ring *ring, const struct stack_parts *parts,
                                  unsigned max_kernel_frames);
