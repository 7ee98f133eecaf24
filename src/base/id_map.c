#include "base/id_map.h"

#include <stdlib.h>

#include "base/memory.h"

void id_map_deinit(struct id_map *map)
{
    free(map->entries);
    *map = (struct id_map){0};
}

void id_map_grow(struct id_map *map)
{
    struct id_map old = *map;
    map->capacity = old.capacity ? old.capacity * 2 : 64;
    map->entries = allocate(map->capacity, sizeof(*map->entries));
    for (size_t i = 0; i < old.capacity; i++) {
        const struct id_map_entry *entry = &old.entries[i];
        if (entry->id)
            *id_map_probe(map, entry->narrow, entry->wide) = *entry;
    }
    free(old.entries);
}

void id_map_remove(struct id_map *map, uint32_t narrow, uint64_t wide)
{
    if (!id_map_get(map, narrow, wide))
        return;
    size_t mask = map->capacity - 1,
           hole = (size_t)(id_map_probe(map, narrow, wide) - map->entries);
    // A search stops at the first hole, so later entries of the probe sequence are shifted back to
    // fill it.
    for (size_t next = (hole + 1) & mask; map->entries[next].id; next = (next + 1) & mask) {
        const struct id_map_entry *entry = &map->entries[next];
        if (((next - id_map_hash(entry->narrow, entry->wide)) & mask) >= ((next - hole) & mask)) {
            map->entries[hole] = *entry;
            hole = next;
        }
    }
    map->entries[hole].id = 0;
    map->count--;
}
