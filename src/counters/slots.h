// Gives each instance of one object a slot, a name with an index, and keeps it there for life.
#pragma once

#include "base/string_pool.h"
#include "counters/object.h"
#include "counters/query.h"

// One counter of one slot.
struct slot_value {
    struct counter_raw before, now;
    uint64_t shift; // What is added to the supplied value, to undo its jumps between epochs.
    struct counter *counter; // NULL until a path has matched it.
    uint64_t reported_round;
};

struct instance_slot {
    char *name; // With its parent. Empty in an object without instances.
    char *alias;
    unsigned index;
    // The instance that holds the slot, or last held it.
    unsigned pid;
    uint64_t identity;
    uint64_t round;  // The last collection in which the slot was held.
    bool continues;  // Held by the same instance as in the previous collection.
    bool taken_over; // Held by a different instance than in the previous collection.
    uint64_t time_ns, interval_ns;
    VECTOR(struct slot_value) values; // One for each of the object's counters.
};

// An instance, as it was seen in this collection.
struct observed_instance {
    struct counter_instance instance; // Its name and alias include the parent.
    uint64_t time_ns;
    bool leaves_first_index; // Index 0 is left to the object's total, which has the same name.
    struct instance_slot *slot;
};

// A zeroed struct is empty.
struct instance_slots {
    VECTOR(struct instance_slot *) all;
    struct string_pool names;
    struct id_map by_place;  // From a name and an index to a position in `all`, plus 1.
    struct id_map by_holder; // Likewise from a name, a pid and an identity. It may be out of date.
};

void slots_deinit(struct instance_slots *slots);
// Sets the slot of each observed instance. Rounds count from 1.
void slots_assign(struct instance_slots *slots, struct observed_instance *observed_instances,
                  size_t count, uint64_t round);
// Frees the slots that were empty in `round`, once they outnumber the others.
void slots_forget_empty(struct instance_slots *slots, uint64_t round);
