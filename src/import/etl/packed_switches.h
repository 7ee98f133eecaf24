// Packed context switches: many to a record, each in 2 to 8 bytes that name only the outgoing
// thread. The incoming thread is the outgoing thread of the next switch.
#pragma once

#include "import/etl/record.h"

// Offsets in an ordinary switch's payload.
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
    THREAD_TRANSITION = 6, // The thread could run, but its stack is paged out.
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

// `build` is the Windows build number, on which the encoding of a thread's state depends.
struct packed_switches packed_switches_over(struct bytes payload, uint32_t build);
bool packed_switches_next(struct packed_switches *switches, struct packed_switch *ret);

// Appends the switch as an ordinary record to `records`, which holds only such records. Its
// outgoing thread becomes the incoming thread of the previous record.
void append_unpacked_switch(struct buffer *records, struct packed_switch next);
// Sets the incoming thread of the last record.
void name_incoming_thread(struct buffer *records, uint32_t tid);
