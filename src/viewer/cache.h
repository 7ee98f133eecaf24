// The last few results of one kind, each under the words that asked for it.
#pragma once

#include "base/vector.h"

struct cached {
    char *key;
    void *value;
    void (*destroy)(void *value);
};

// A zeroed one is empty.
struct cache {
    VECTOR(struct cached) entries; // The one that was used last is the last.
};

// It can be used again afterwards.
void cache_clear(struct cache *cache);
// NULL if it has none.
void *cache_find(struct cache *cache, const char *key);
// Destroys the values that were used longest ago, until there is room for one more in `capacity`.
void cache_make_room(struct cache *cache, size_t capacity);
// Returns `value`.
void *cache_add(struct cache *cache, const char *key, void *value, void (*destroy)(void *value));
