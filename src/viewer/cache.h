// A least-recently-used cache of a few results of one kind, keyed by the question's options.
#pragma once

#include "base/vector.h"

struct cached {
    char *key;
    void *value;
    void (*destroy)(void *value);
};

// A zeroed cache is empty.
struct cache {
    VECTOR(struct cached) entries; // The most recently used entry is last.
};

// Destroys every value. The cache can be used again afterwards.
void cache_clear(struct cache *cache);
// Returns the value and marks it as recently used, or returns NULL.
void *cache_find(struct cache *cache, const char *key);
// Evicts the least recently used values until fewer than `capacity` are left.
void cache_make_room(struct cache *cache, size_t capacity);
// Returns `value`.
void *cache_add(struct cache *cache, const char *key, void *value, void (*destroy)(void *value));
