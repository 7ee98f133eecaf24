#include "base/arena.h"

#include <string.h>

#include "base/cleanup.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "base/text.h"

#define BLOCK_SIZE ((size_t)(16 * KIB))

struct arena_block {
    struct arena_block *previous;
    char data[];
};

void arena_deinit(struct arena *arena)
{
    while (arena->blocks) {
        struct arena_block *block = arena->blocks;
        arena->blocks = block->previous;
        free(block);
    }
    *arena = (struct arena){0};
}

void *arena_allocate(struct arena *arena, size_t size)
{
    size = (size + 7) & ~(size_t)7;
    if (size > arena->left || !arena->next) {
        arena->left = maximum(size, BLOCK_SIZE);
        struct arena_block *block = allocate(1, sizeof(*block) + arena->left);
        block->previous = arena->blocks;
        arena->blocks = block;
        arena->next = block->data;
    }
    void *pointer = arena->next;
    arena->next += size;
    arena->left -= size;
    return pointer;
}

void *arena_copy(struct arena *arena, const void *data, size_t size)
{
    void *copy = arena_allocate(arena, size);
    return size ? memcpy(copy, data, size) : copy;
}

char *arena_copy_text(struct arena *arena, const char *text)
{
    return arena_copy(arena, text, strlen(text) + 1);
}

char *arena_format(struct arena *arena, const char *format, ...)
{
    AUTO_FREE char *text = text_format_variadic(format);
    return arena_copy_text(arena, text);
}

char *arena_take_message(struct arena *arena, struct error *err)
{
    char *message = err ? arena_copy_text(arena, err->message) : NULL;
    error_destroy(err);
    return message;
}
