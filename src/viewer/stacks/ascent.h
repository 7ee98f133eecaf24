// The shape of a tree from the leaves up, or from a function up to its callers.
//
// Cursors set out from nodes of a stack shape, and climb it. They are kept in such an order that
// those which have come the same way are side by side, so a route's weight is the difference of two
// running sums, however many stacks take it. A route is divided only when someone looks past it.
#pragma once

#include "viewer/stacks/shape.h"

// The cursors from `start` to `end` in the order, which have all just passed one symbol.
struct route {
    uint32_t start, end, symbol;
    uint32_t first_onward, onward_count; // The first is 0 until it is divided.
};

struct ascent {
    const struct stack_shape *shape;
    uint32_t count;
    // By position: what the cursor is known by, at first the node that it sets out from; and the
    // node that it comes to next, or 0.
    uint32_t *origin, *next;
    VECTOR(struct route) routes; // The first has every cursor, before any step.
    uint32_t *places;            // By symbol, during a division: 1 plus the index of its route.
    uint64_t version;            // Counts the changes to the order.
    uint32_t last_changed;       // The route that the latest was within.
};

// Takes over the items of `nodes`.
struct ascent *ascent_create(const struct stack_shape *shape, struct id_vector *nodes);
void ascent_destroy(struct ascent *ascent);
// Takes a route's cursors one step up, which changes their order among themselves.
void ascent_divide(struct ascent *ascent, uint32_t index);
