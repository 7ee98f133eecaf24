// What the vendors allow together on one core. It asks nothing of the machine.
#pragma once

#include "base/bytes.h"
#include "pmu/event.h"

// An event, as one kind of core would count it.
struct contender {
    const struct pmu_event *event;
    const struct pmu_encoding *encoding;
};

// All of one PMU, and each takes a counter.
struct contenders VECTOR_OF(struct contender);

// One whose counters are not known is taken to find room.
bool rules_allow(const struct contenders *contenders);
// For a set that is not allowed, but would be without any one member: appends why, as a clause.
void rules_explain(const struct contenders *conflict, struct buffer *out);
