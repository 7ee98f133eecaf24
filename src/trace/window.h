// The bytes of a trace, of which only the part in use need be in memory.
#pragma once

#include "base/bytes.h"

// Where a trace's bytes are kept, when they are not all in memory.
struct trace_input {
    // Returns how many bytes it could read. The rest count as zeros, which no checksum passes.
    size_t (*read)(void *context, uint64_t offset, void *ret, size_t size);
    void (*close)(void *context);
    void *context;
};

// A zeroed one is empty.
struct window {
    struct trace_input input; // If it is zeroed, bytes stay in `bytes` until they are discarded.
    uint64_t size;            // The size of the whole trace, so far.
    uint64_t offset;          // Where `bytes` starts in the trace.
    struct buffer bytes;
};

void window_deinit(struct window *window);

// Drops what lies before `offset`, and appends `more`. Only for a window without an input.
void window_advance(struct window *window, uint64_t offset, struct bytes more);

// Returns `size` bytes, or fewer at the end of the trace. The bytes are valid until the next call.
struct bytes window_at(struct window *window, uint64_t offset, size_t size);
// The offset of the first `marker` at or after `offset`, or else the size.
uint64_t window_find(struct window *window, uint64_t offset, struct bytes marker);
