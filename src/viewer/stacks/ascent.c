#include "viewer/stacks/ascent.h"

#include "base/memory.h"

struct ascent *ascent_create(const struct stack_shape *shape, struct id_vector *nodes)
{
    struct ascent *ascent = allocate(1, sizeof(*ascent));
    vector_reserve(nodes, nodes->count);
    *ascent = (struct ascent){shape, (uint32_t)nodes->count, nodes->items,
                              allocate(nodes->count, sizeof(*ascent->next))};
    *nodes = (struct id_vector){0};
    memcpy(ascent->next, ascent->origin, ascent->count * sizeof(*ascent->next));
    ascent->places = allocate(shape->symbols.count, sizeof(*ascent->places));
    vector_push(&ascent->routes, {0, ascent->count});
    return ascent;
}

void ascent_destroy(struct ascent *ascent)
{
    free(ascent->origin);
    free(ascent->next);
    free(ascent->places);
    vector_deinit(&ascent->routes);
    free(ascent);
}

struct moving_cursor {
    uint32_t origin, next;
    uint32_t place; // 0 if it has reached a root.
};

void ascent_divide(struct ascent *ascent, uint32_t index)
{
    const struct stack_shape *shape = ascent->shape;
    struct route whole = ascent->routes.items[index];
    uint32_t first = (uint32_t)ascent->routes.count, count = whole.end - whole.start;
    uint32_t arrived = 0;
    AUTO_FREE struct moving_cursor *moving = reallocate(NULL, count + 1, sizeof(*moving));
    for (uint32_t i = 0; i < count; i++) {
        uint32_t node = ascent->next[whole.start + i], symbol = shape->symbol[node];
        if (node && !ascent->places[symbol]) {
            vector_push(&ascent->routes, {.symbol = symbol});
            ascent->places[symbol] = (uint32_t)ascent->routes.count;
        }
        moving[i] = (struct moving_cursor){ascent->origin[whole.start + i], shape->parent[node],
                                           node ? ascent->places[symbol] : 0};
        ++*(node ? &ascent->routes.items[moving[i].place - 1].end : &arrived);
    }

    // Each route's end runs up from its start again, as its cursors are put in place.
    struct route *routes = ascent->routes.items;
    uint32_t position = whole.start + arrived;
    for (uint32_t onward = first; onward < ascent->routes.count; onward++) {
        ascent->places[routes[onward].symbol] = 0;
        routes[onward].start = position;
        position += routes[onward].end;
        routes[onward].end = routes[onward].start;
    }
    position = whole.start;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t at = moving[i].place ? routes[moving[i].place - 1].end++ : position++;
        ascent->origin[at] = moving[i].origin;
        ascent->next[at] = moving[i].next;
    }
    routes[index].first_onward = first;
    routes[index].onward_count = (uint32_t)ascent->routes.count - first;
    if (routes[index].onward_count) {
        ascent->version++;
        ascent->last_changed = index;
    }
}
