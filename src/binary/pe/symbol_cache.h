// The symbols that a reader has made on request. A symbol never moves, since its address is its
// identity. A zeroed cache is empty.
#pragma once

#include "base/id_map.h"
#include "binary/symbol_table.h"

struct symbol_cache {
    VECTOR(struct symbol *) symbols;
    struct id_map numbers;
    struct arena arena;
};

static inline void symbol_cache_deinit(struct symbol_cache *cache)
{
    vector_deinit(&cache->symbols);
    id_map_deinit(&cache->numbers);
    arena_deinit(&cache->arena);
}

// Returns NULL if no symbol has exactly that range.
static inline const struct symbol *symbol_cache_find(const struct symbol_cache *cache,
                                                     struct address_range range)
{
    uint32_t number = id_map_get(&cache->numbers, (uint32_t)(range.end - range.start), range.start);
    return number ? cache->symbols.items[number - 1] : NULL;
}

// Returns the symbol with that range, adding it if it is new. `name` must outlast the cache.
static inline const struct symbol *symbol_cache_add(struct symbol_cache *cache,
                                                    struct address_range range, const char *name)
{
    struct symbol symbol = {range.start, name, (uint32_t)(range.end - range.start)};
    uint32_t number = id_map_number(&cache->numbers, symbol.size, symbol.address);
    if (number > cache->symbols.count)
        vector_push(&cache->symbols, arena_copy(&cache->arena, &symbol, sizeof(symbol)));
    return cache->symbols.items[number - 1];
}
