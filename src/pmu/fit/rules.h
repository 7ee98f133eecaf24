// What the vendors allow together on one core. These rules do not query the machine.
#pragma once

#include "base/bytes.h"
#include "pmu/event.h"

// An event, as one kind of core would count it.
struct candidate_event {
    const struct pmu_event *event;
    const struct pmu_encoding *encoding;
};

// Events of one PMU, each of which takes a counter.
struct candidate_events VECTOR_OF(struct candidate_event);

// An event whose allowed counters are not known is assumed to fit.
bool rules_allow(const struct candidate_events *candidates);
// For a set that is not allowed, but would be without any one member: appends why, as a clause.
void rules_explain(const struct candidate_events *conflict, struct buffer *out);
