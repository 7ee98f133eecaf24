// Packed context switches: many to a record, each in 2 to 8 bytes that name only the thread that
// left the CPU. The one that came in is the next to leave.
#pragma once

#include "import/etl/record.h"

// Of an ordinary switch's payload.
enum switch_offset {
    SWITCH_NEW_TID = 0,
    SWITCH_OLD_TID = 4,
    SWITCH_WAIT_REASON = 12,
    SWITCH_OLD_STATE = 14,
    SWITCH_MIN_SIZE = 16,
};

enum thread_state {
    THREAD_TERMINATED = 4,
    THREAD_WAITING = 5,
    THREAD_TRANSITION = 6, // It could run, but its stack is paged out.
    THREAD_GATE_WAIT = 8,
};

struct packed_switch {
    uint64_t stamp;
    uint32_t old_tid;
    uint8_t old_state, wait_reason;
};

struct packed_switches {
    struct bytes payload;
    struct cursor rest;
    uint64_t stamp;
    unsigned reason_count;
};

// `build` is that of Windows, on which the coding of a thread's state depends.
struct packed_switches packed_switches_over(struct bytes payload, uint32_t build);
bool packed_switches_next(struct packed_switches *switches, struct packed_switch *ret);

// Appends an ordinary record of the switch to `records`, which holds only such, and names its
// thread as the one that came in with the switch before.
void append_unpacked_switch(struct buffer *records, struct packed_switch next);
// Does only the second part.
void name_incoming_thread(struct buffer *records, uint32_t tid);
