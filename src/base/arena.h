// Many small allocations that are freed together and never move. A zeroed arena is empty.
#pragma once

#include <stddef.h>

#include "base/error.h"

struct arena {
    struct arena_block *blocks;
    char *next;
    size_t left;
};

void arena_deinit(struct arena *arena);

// Zero-filled, and aligned for any integer or pointer.
void *arena_allocate(struct arena *arena, size_t size);
void *arena_copy(struct arena *arena, const void *data, size_t size);
char *arena_copy_text(struct arena *arena, const char *text);
// Destroys `err`, and returns a copy of its message in the arena. Returns NULL if `err` is NULL.
char *arena_take_message(struct arena *arena, struct error *err);
PRINTF_LIKE(2) char *arena_format(struct arena *arena, const char *format, ...);
