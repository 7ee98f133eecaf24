#include "viewer/cache.h"

#include "base/text.h"

void cache_make_room(struct cache *cache, size_t capacity)
{
    while (cache->entries.count >= capacity) {
        struct cached oldest = vector_take_first(&cache->entries);
        oldest.destroy(oldest.value);
        free(oldest.key);
    }
}

void cache_clear(struct cache *cache)
{
    cache_make_room(cache, 1);
    vector_deinit(&cache->entries);
}

void *cache_find(struct cache *cache, const char *key)
{
    vector_for_each (entry, &cache->entries) {
        if (!text_equal(entry->key, key))
            continue;
        struct cached found = *entry, *last = vector_last(&cache->entries);
        memmove(entry, entry + 1, (size_t)(last - entry) * sizeof(*entry));
        *last = found;
        return found.value;
    }
    return NULL;
}

void *cache_add(struct cache *cache, const char *key, void *value, void (*destroy)(void *value))
{
    vector_push(&cache->entries, {text_copy(key), value, destroy});
    return value;
}
