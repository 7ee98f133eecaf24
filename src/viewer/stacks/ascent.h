// The shape of a tree from the leaves up, or from a function up to its callers.
//
// Cursors start at nodes of a stack shape and move towards the root. Cursors that have passed the
// same symbols (a route) are kept adjacent, so a route's weight is the difference of two prefix
// sums, however many stacks take it. A route is split only when its callers are asked for.
#pragma once

#include "viewer/stacks/shape.h"

// The cursors from `start` to `end` in the order, which have all just passed one symbol.
struct route {
    uint32_t start, end, symbol;
    uint32_t first_onward, onward_count; // `first_onward` is 0 until the route is split.
};

struct ascent {
    const struct stack_shape *shape;
    uint32_t count;
    // By position: the cursor's id, which is at first its starting node, and its next node or 0.
    uint32_t *origin, *next;
    VECTOR(struct route) routes; // Route 0 has every cursor, before any step.
    uint32_t *places;            // By symbol, during a division: 1 plus the index of its route.
    uint64_t version;            // Counts the changes to the order.
    uint32_t last_changed;       // The route that the latest change was in.
};

// Takes over the items of `nodes`.
struct ascent *ascent_create(const struct stack_shape *shape, struct id_vector *nodes);
void ascent_destroy(struct ascent *ascent);
// Takes a route's cursors one step up, which changes their order among themselves.
void ascent_divide(struct ascent *ascent, uint32_t index);
