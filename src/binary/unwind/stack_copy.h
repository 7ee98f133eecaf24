// The part of a thread's stack that the kernel copied with a sample.
#pragma once

#include "base/bytes.h"
#include "binary/address.h"

struct stack_piece {
    process_address start;
    uint64_t size;
};

struct stack_copy {
    process_address start;
    struct bytes bytes;
    // Further pieces, past an untouched page or on another stack. Their bytes follow `bytes`, in
    // order.
    const struct stack_piece *more;
    size_t more_count;
    process_address *missed; // Gets the address of each read that fails, unless it is NULL.
    // An address in a function that has just returned to the program counter, and is to be reported
    // as the leaf; or 0.
    process_address returned_from;
};

// A walk would otherwise wait for each frame in turn, as another CPU made the copy.
static inline void stack_copy_prefetch(const struct stack_copy *stack)
{
    const size_t cache_line = 64, most = 2048;
    for (size_t offset = 0; offset < stack->bytes.size && offset < most; offset += cache_line)
        __builtin_prefetch(stack->bytes.data + offset);
}

// Where the `size` bytes at `address` were copied to, or NULL.
static inline const uint8_t *stack_copy_find(const struct stack_copy *stack,
                                             process_address address, size_t size)
{
    struct stack_piece piece = {stack->start, stack->bytes.size};
    const uint8_t *data = stack->bytes.data;
    for (size_t next = 0;; next++) {
        uint64_t offset = address - piece.start;
        if (offset < piece.size && piece.size - offset >= size)
            return data + offset;
        if (next == stack->more_count)
            break;
        data += piece.size;
        piece = stack->more[next];
    }
    if (stack->missed)
        *stack->missed = address;
    return NULL;
}

// A word has 4 bytes or 8.
static inline bool stack_copy_read(const struct stack_copy *stack, process_address address,
                                   unsigned word_size, uint64_t *ret)
{
    const uint8_t *found = stack_copy_find(stack, address, word_size);
    uint32_t narrow;
    if (found && word_size == sizeof(*ret)) {
        memcpy(ret, found, sizeof(*ret));
    } else if (found) {
        memcpy(&narrow, found, sizeof(narrow));
        *ret = narrow;
    }
    return found;
}
