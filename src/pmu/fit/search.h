// Searches among sets of numbered items, knowing only whether a given set fits.
#pragma once

#include "base/vector.h"

struct fit_test {
    // Every subset of a set that fits must fit too.
    bool (*fits)(void *context, const struct id_vector *items);
    void *context;
};

// Cuts down a set that does not fit, to one that would fit without any one of its items. The order
// is kept, and the earlier items are preferred.
void search_narrow_conflict(struct fit_test fit_test, struct id_vector *items);

// Divides `items` into sets that fit, and returns how many. `ret_passes[item]` becomes the item's
// set, from 1, or 0 if it does not fit alone. The first `anchors` items stay where they first fit.
//
// The sets are the fewest possible if, given the anchors, those that fit form a matroid. That holds
// for any lists of allowed counters, with the events that are taken alone as anchors.
unsigned search_passes(struct fit_test fit_test, const struct id_vector *items, size_t anchors,
                       unsigned *ret_passes);
