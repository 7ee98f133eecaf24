#include "trace/event_store.h"

void event_store_deinit(struct event_store *store)
{
    vector_deinit(&store->types);
    arena_deinit(&store->arena);
}

bool event_store_add_type(struct event_store *store, const struct trace_event_type *row)
{
    struct event_type type;
    if (!row->id || !event_type_decode(row, &store->arena, &type))
        return false;
    *vector_slot(&store->types, row->id) = type;
    return true;
}

bool event_store_has_activities(const struct event_store *store)
{
    vector_for_each (type, &store->types)
        if (type->opcode != OPCODE_NONE)
            return true;
    return false;
}
