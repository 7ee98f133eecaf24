// Keeps one copy of each string, so that equal strings have equal ids and equal pointers.
// A zeroed pool is empty.
#pragma once

#include "base/arena.h"
#include "base/id_map.h"
#include "base/vector.h"

struct string_pool {
    struct arena arena;
    struct id_map ids;
    struct text_vector texts;
    size_t survivors, holders; // Counted by the last sweep.
};

void string_pool_deinit(struct string_pool *pool);

// Ids count from 1, in the order of first use.
uint32_t string_pool_id(struct string_pool *pool, const char *text);
// 0 if the pool does not have it.
uint32_t string_pool_find(const struct string_pool *pool, const char *text);
// The pool's copy of `text`, which lives as long as the pool, or until its next sweep.
const char *string_pool_intern(struct string_pool *pool, const char *text);

// Frees the strings that nothing refers to, once enough are new to make that worthwhile. For a pool
// that would grow without end, and whose ids are not used. `keep_all` must pass every pointer into
// the pool to `string_pool_keep`, which updates it. A NULL pointer stays NULL.
void string_pool_sweep(struct string_pool *pool, void (*keep_all)(void *context), void *context);
void string_pool_keep(struct string_pool *pool, const char **text);
