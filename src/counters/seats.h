// Gives each instance of one object a seat, a name with an index, and keeps it there for life.
#pragma once

#include "base/string_pool.h"
#include "counters/object.h"
#include "counters/query.h"

// One counter of one seat.
struct seat_value {
    struct counter_raw before, now;
    uint64_t shift; // What is added to the supplied value, to undo its jumps between epochs.
    struct counter *counter; // NULL until a path has matched it.
    uint64_t reported_round;
};

struct seat {
    char *name; // With its parent. Empty in an object without instances.
    char *alias;
    unsigned index;
    // Who sits, or last sat, here.
    unsigned pid;
    uint64_t identity;
    uint64_t round;  // The last collection in which it was taken.
    bool continues;  // By the same instance as in the collection before.
    bool taken_over; // By another instance than in the collection before.
    uint64_t time_ns, interval_ns;
    VECTOR(struct seat_value) values; // One for each of the object's counters.
};

// An instance, as it was seen in this collection.
struct arrival {
    struct counter_instance instance; // Its name and alias include the parent.
    uint64_t time_ns;
    bool leaves_first_index; // To the object's total, which has the same name.
    struct seat *seat;
};

// A zeroed one is empty.
struct seats {
    VECTOR(struct seat *) all;
    struct string_pool names;
    struct id_map by_place;  // From a name and an index to a position in `all`, plus 1.
    struct id_map by_holder; // Likewise from a name, a pid and an identity. It may be out of date.
};

void seats_deinit(struct seats *seats);
// Sets the seat of each arrival. Rounds count from 1.
void seats_assign(struct seats *seats, struct arrival *arrivals, size_t count, uint64_t round);
// Frees the seats that were empty in `round`, once they outnumber the others.
void seats_forget_empty(struct seats *seats, uint64_t round);
