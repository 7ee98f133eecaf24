// A hash table from a pair of integers to a non-zero id. A zeroed map is empty.
//
// Nearly every lookup in the tool has this shape: (module, address), (parent, frame), (group, key).
// The id then indexes a vector.
#pragma once

#include <stddef.h>
#include <stdint.h>

struct id_map_entry {
    uint64_t wide;
    uint32_t narrow;
    uint32_t id;
};

struct id_map {
    struct id_map_entry *entries;
    size_t count;
    size_t capacity; // Zero, or a power of two.
};

void id_map_deinit(struct id_map *map);
void id_map_grow(struct id_map *map);
// Removes the key if it is present. Not for a map whose ids come from `id_map_number`.
void id_map_remove(struct id_map *map, uint32_t narrow, uint64_t wide);

static inline uint64_t hash_integer(uint64_t value)
{
    const uint64_t factor = 0x9e3779b97f4a7c15;
    // Where words have 32 bits, as in WebAssembly, the whole product would take a call.
    if (sizeof(size_t) < sizeof(value)) {
        uint64_t low = (value ^ value >> 32) * factor;
        return low ^ low >> 32;
    }
    unsigned __int128 product = (unsigned __int128)value * factor;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline size_t id_map_hash(uint32_t narrow, uint64_t wide)
{
    return (size_t)hash_integer(wide + narrow * UINT64_C(0xd6e8feb86659fd93));
}

// Prefetches a key that will be looked up soon, in a map too large for the cache.
static inline void id_map_prefetch(const struct id_map *map, uint32_t narrow, uint64_t wide)
{
    if (map->capacity)
        __builtin_prefetch(&map->entries[id_map_hash(narrow, wide) & (map->capacity - 1)]);
}

static inline struct id_map_entry *id_map_probe(const struct id_map *map, uint32_t narrow,
                                                uint64_t wide)
{
    for (size_t index = id_map_hash(narrow, wide);; index++) {
        struct id_map_entry *entry = &map->entries[index & (map->capacity - 1)];
        if (!entry->id || (entry->wide == wide && entry->narrow == narrow))
            return entry;
    }
}

// Zero if the key is absent.
static inline uint32_t id_map_get(const struct id_map *map, uint32_t narrow, uint64_t wide)
{
    return map->capacity ? id_map_probe(map, narrow, wide)->id : 0;
}

// Points at the key's id. If that is zero, the key is new, and the caller stores a non-zero id
// there before using the map again.
static inline uint32_t *id_map_slot(struct id_map *map, uint32_t narrow, uint64_t wide)
{
    if (map->count * 3 >= map->capacity * 2)
        id_map_grow(map);
    struct id_map_entry *entry = id_map_probe(map, narrow, wide);
    if (!entry->id) {
        *entry = (struct id_map_entry){.wide = wide, .narrow = narrow};
        map->count++;
    }
    return &entry->id;
}

// Numbers keys 1, 2, 3... in the order of their first use.
static inline uint32_t id_map_number(struct id_map *map, uint32_t narrow, uint64_t wide)
{
    uint32_t *id = id_map_slot(map, narrow, wide);
    if (!*id)
        *id = (uint32_t)map->count;
    return *id;
}
