// Pairs the start of each activity with its stop: the same process, provider, name and id.
//
// An id may be in use more than once at a time, as in recursion. A stop then ends the latest start
// on its own thread, or else the latest on any.
#pragma once

#include "base/numbers.h"
#include "base/string_pool.h"
#include "trace/event_stream.h"

// The starts and stops that share a provider and a name.
struct activity_kind {
    const char *provider, *name;
};

// The start or the stop of an activity.
struct activity_end {
    uint64_t time_ns, id;
    uint32_t kind; // An index of `kinds`.
    uint32_t process, thread, pid, tid;
    uint32_t slot;    // A start's index in `slots`, which is not reused before its stop.
    bool is_left_out; // The caller's to set and interpret.
};

struct open_activity {
    struct activity_end start;
    uint32_t next; // The next slot, from 1, in the bucket (latest first) or in the free list.
    bool is_open;
};

// A zeroed pairing is empty. A pairing holds only the activities that are open.
struct activity_pairing {
    VECTOR(struct activity_kind) kinds;
    struct id_vector kind_of_type; // Kinds count from 1 here.
    struct id_map kind_numbers;
    struct string_pool names;
    struct id_vector buckets;
    VECTOR(struct open_activity) slots;
    uint32_t first_free;
    size_t open_count;
};

void activity_pairing_deinit(struct activity_pairing *pairing);

// `event` is a start or a stop.
uint32_t activity_kind_of(struct activity_pairing *pairing, const struct stream_event *event);
// Returns the pairing's copy of `start`, which is valid until the next call.
struct activity_end *activity_start(struct activity_pairing *pairing,
                                    const struct activity_end *start);
// Returns false if the stop has no open start.
bool activity_stop(struct activity_pairing *pairing, const struct activity_end *stop,
                   struct activity_end *ret_start);

// A live reader may be given an event later than one that followed it.
static inline uint64_t activity_duration_ns(const struct activity_end *start,
                                            const struct activity_end *stop)
{
    return stop->time_ns - minimum(start->time_ns, stop->time_ns);
}
