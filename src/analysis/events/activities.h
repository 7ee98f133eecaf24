// How long activities took. An activity counts if its start or its stop is selected.
#pragma once

#include "model/event_feed.h"
#include "table/table.h"

#define MAX_SLOWEST_ACTIVITIES 10

struct kind_durations {
    VECTOR(uint64_t) durations_ns;
    uint64_t unstopped, unstarted;
};

struct whole_activity {
    struct activity_end start;
    uint64_t duration_ns;
};

struct lone_end {
    struct activity_end end;
    bool is_stop;
};

// A zeroed struct is empty.
struct activity_times {
    VECTOR(struct kind_durations) kinds;
    VECTOR(struct whole_activity) slowest; // The slowest first.
    VECTOR(struct lone_end) unmatched;
};

void activity_times_deinit(struct activity_times *times);

// `start` is NULL if the stop had none.
void activity_times_add(struct activity_times *times, const struct activity_end *start,
                        const struct activity_end *stop);

// Adds the tables `activities` (the main one), `slowest` and `unmatched`, and warns of unmatched
// starts and stops. Call it last: activities still open in `pairing` count as never stopped.
void add_activity_tables(struct activity_times *times, const struct activity_pairing *pairing,
                         struct answer *answer);
