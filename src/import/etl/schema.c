#include "import/etl/schema.h"

void schema_catalog_deinit(struct schema_catalog *catalog)
{
    id_map_deinit(&catalog->schema_numbers);
    id_map_deinit(&catalog->provider_numbers);
    vector_deinit(&catalog->schemas);
    vector_deinit(&catalog->provider_names);
    arena_deinit(&catalog->arena);
}

static uint32_t within_provider(struct schema_key key)
{
    return (uint32_t)key.is_classic << 24 | (uint32_t)key.version << 16 | key.id;
}

void schema_catalog_add(struct schema_catalog *catalog, struct schema_key key, struct schema schema)
{
    if (id_map_number(&catalog->schema_numbers, within_provider(key), guid_hash(key.provider)) >
        catalog->schemas.count)
        vector_push(&catalog->schemas, schema);
}

const struct schema *schema_catalog_find(const struct schema_catalog *catalog,
                                         struct schema_key key)
{
    uint32_t number =
        id_map_get(&catalog->schema_numbers, within_provider(key), guid_hash(key.provider));
    return number ? &catalog->schemas.items[number - 1] : NULL;
}

void schema_catalog_name_provider(struct schema_catalog *catalog, struct guid provider,
                                  const char *name)
{
    if (*name && id_map_number(&catalog->provider_numbers, 0, guid_hash(provider)) >
                     catalog->provider_names.count)
        vector_push(&catalog->provider_names, arena_copy_text(&catalog->arena, name));
}

const char *schema_catalog_provider_name(const struct schema_catalog *catalog, struct guid provider)
{
    uint32_t number = id_map_get(&catalog->provider_numbers, 0, guid_hash(provider));
    return number ? catalog->provider_names.items[number - 1] : NULL;
}

struct schema schema_make(struct arena *arena, const char *name, const struct schema_fields *fields)
{
    return (struct schema){name,
                           arena_copy(arena, fields->items, fields->count * sizeof(*fields->items)),
                           fields->count};
}

const char *name_by_task(struct arena *arena, const char *task, const char *opcode_name,
                         unsigned opcode)
{
    if (*task && (!*opcode_name || opcode <= OPCODE_STOP))
        return arena_copy_text(arena, task);
    if (*task)
        return arena_format(arena, "%s/%s", task, opcode_name);
    return *opcode_name && opcode > OPCODE_STOP ? arena_copy_text(arena, opcode_name) : NULL;
}
