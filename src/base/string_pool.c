#include "base/string_pool.h"

#include <xxhash.h>

#include "base/text.h"

#define MIN_SWEPT_COUNT 1024
#define HOLDERS_PER_NEW_STRING 8

void string_pool_deinit(struct string_pool *pool)
{
    arena_deinit(&pool->arena);
    id_map_deinit(&pool->ids);
    vector_deinit(&pool->texts);
}

uint32_t string_pool_id(struct string_pool *pool, const char *text)
{
    uint64_t hash = XXH3_64bits(text, strlen(text));
    for (uint32_t collisions = 0;; collisions++) {
        uint32_t id = id_map_number(&pool->ids, collisions, hash);
        if (id > pool->texts.count)
            vector_push(&pool->texts, arena_copy_text(&pool->arena, text));
        if (text_equal(pool->texts.items[id - 1], text))
            return id;
    }
}

uint32_t string_pool_find(const struct string_pool *pool, const char *text)
{
    uint64_t hash = XXH3_64bits(text, strlen(text));
    for (uint32_t collisions = 0;; collisions++) {
        uint32_t id = id_map_get(&pool->ids, collisions, hash);
        if (!id || text_equal(pool->texts.items[id - 1], text))
            return id;
    }
}

const char *string_pool_intern(struct string_pool *pool, const char *text)
{
    uint32_t id = string_pool_id(pool, text);
    return pool->texts.items[id - 1];
}

void string_pool_sweep(struct string_pool *pool, void (*keep_all)(void *context), void *context)
{
    if (pool->texts.count <
        MIN_SWEPT_COUNT + 2 * pool->survivors + pool->holders / HOLDERS_PER_NEW_STRING)
        return;
    struct string_pool old = *pool;
    *pool = (struct string_pool){0};
    keep_all(context);
    pool->survivors = pool->texts.count;
    string_pool_deinit(&old);
}

void string_pool_keep(struct string_pool *pool, const char **text)
{
    pool->holders++;
    if (*text)
        *text = string_pool_intern(pool, *text);
}
