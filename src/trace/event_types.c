#include "trace/event_types.h"

void event_types_deinit(struct event_types *types)
{
    vector_deinit(&types->by_id);
    arena_deinit(&types->arena);
}

bool event_types_add(struct event_types *types, const struct trace_event_type *row)
{
    struct event_type type;
    if (!row->id || !event_type_decode(row, &types->arena, &type))
        return false;
    *vector_slot(&types->by_id, row->id) = type;
    return true;
}

bool event_types_have_activities(const struct event_types *types)
{
    vector_for_each (type, &types->by_id)
        if (type->opcode != OPCODE_NONE)
            return true;
    return false;
}
