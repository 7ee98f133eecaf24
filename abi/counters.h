// A program's counters in shared memory. A counter's catalog entry holds its object, name and
// description as text, and its type as `level`. The entry without a description holds the counter's
// number, which is its index in `counter_places`. Each open instance takes one more place.
//
// A counter's value is the word in its place plus its word in every thread's segment, modulo 2^64.
// Setting a counter changes only the word in its place, so a concurrent add is never lost.
#pragma once

#include <stdatomic.h>
#include <stdint.h>

// Place 0 is unused. The spare place absorbs updates that readers must not see.
#define KT_SPARE_COUNTER 4095
#define KT_FIRST_INSTANCE 4096
#define KT_MAX_COUNTER_PLACES 16384

enum kt_place_state {
    KT_PLACE_FREE,
    KT_PLACE_OPENING,
    KT_PLACE_OPEN,
    KT_PLACE_STATES = 4,
};

struct kt_counter_place {
    _Atomic uint64_t words[2]; // The value, and the base.
    _Atomic uint32_t turn;     // Only grows. Modulo KT_PLACE_STATES, it is the state.
    _Atomic uint32_t entry;
    char name[104]; // The instance's name, NUL-terminated.
};

struct kt_counter_segment {
    _Atomic uint64_t words[KT_MAX_COUNTER_PLACES][2];
};
