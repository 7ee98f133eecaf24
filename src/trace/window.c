#include "trace/window.h"

#include "base/numbers.h"

#define MIN_READ_SIZE ((size_t)(16 * KIB))

void window_deinit(struct window *window)
{
    if (window->input.close)
        window->input.close(window->input.context);
    vector_deinit(&window->bytes);
}

void window_advance(struct window *window, uint64_t offset, struct bytes more)
{
    struct buffer *bytes = &window->bytes;
    if (offset > window->offset && offset <= window->size) {
        bytes->count = (size_t)(window->size - offset);
        memmove(bytes->items, bytes->items + (offset - window->offset), bytes->count);
        window->offset = offset;
    }
    buffer_append(bytes, more.data, more.size);
    window->size += more.size;
}

static void load(struct window *window, uint64_t offset, size_t size)
{
    struct buffer *bytes = &window->bytes;
    const struct trace_input *input = &window->input;
    vector_reserve(bytes, size);
    size_t done = input->read ? input->read(input->context, offset, bytes->items, size) : 0;
    memset(bytes->items + done, 0, size - done);
    bytes->count = size;
    window->offset = offset;
}

struct bytes window_at(struct window *window, uint64_t offset, size_t size)
{
    if (offset >= window->size)
        return (struct bytes){(const uint8_t *)"", 0};
    uint64_t left = window->size - offset;
    size = (size_t)minimum(size, left);
    if (offset < window->offset || offset + size > window->offset + window->bytes.count)
        load(window, offset, (size_t)minimum(maximum(size, MIN_READ_SIZE), left));
    return (struct bytes){window->bytes.items + (offset - window->offset), size};
}

uint64_t window_find(struct window *window, uint64_t offset, struct bytes marker)
{
    const size_t stride = MIN_READ_SIZE / 4;
    for (; offset < window->size; offset += stride) {
        struct bytes part = window_at(window, offset, stride + marker.size);
        const uint8_t *found = memmem(part.data, part.size, marker.data, marker.size);
        if (found)
            return offset + (size_t)(found - part.data);
    }
    return window->size;
}
