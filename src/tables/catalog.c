#include "tables/catalog.h"

#include "tables/cpu_runs.h"
#include "tables/events.h"
#include "tables/names.h"
#include "tables/scan.h"

static void add_event_kinds(struct catalog *catalog, const struct model *model)
{
    CLEANUP(string_pool_deinit) struct string_pool names = {0}, taken = {0};
    CLEANUP(id_map_deinit) struct id_map numbers = {0};
    AUTO_VECTOR VECTOR(struct id_vector) kinds = {0};
    const struct event_type *types = model->event_types.by_id.items;
    for (unsigned id = 1; id < model->event_types.by_id.count; id++) {
        if (!types[id].name)
            continue;
        uint32_t provider = string_pool_id(&names, types[id].provider);
        uint32_t number = id_map_number(&numbers, provider, string_pool_id(&names, types[id].name));
        struct id_vector *kind = vector_slot(&kinds, number - 1);
        vector_push(kind, id);
    }
    struct arena *arena = &catalog->arena;
    vector_for_each (kind, &kinds) {
        const struct event_type *type = &types[kind->items[0]];
        const char *name = take_unique_name(
            &taken, arena_format(arena, "%s:%s", type->provider, type->name), arena);
        vector_push(&catalog->tables, event_table_of_kind(name, model, kind, arena));
        vector_deinit(kind);
    }
}

void catalog_init(struct catalog *catalog, const struct model *model)
{
    *catalog = (struct catalog){0};
    const struct table_definition *tables[] = {
        &sample_table,        &event_table,         &activity_table,
        &wait_table,          &counter_value_table, &process_table,
        &thread_table,        &module_table,        &interrupt_table,
        &interrupt_run_table, &probe_table,         pmc_interval_table_of(model, &catalog->arena),
        &loss_table,          &frame_table,
    };
    for (size_t i = 0; i < ARRAY_COUNT(tables); i++)
        vector_push(&catalog->tables, tables[i]);
    add_event_kinds(catalog, model);
}

void catalog_deinit(struct catalog *catalog)
{
    vector_deinit(&catalog->tables);
    arena_deinit(&catalog->arena);
}
