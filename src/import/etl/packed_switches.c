#include "import/etl/packed_switches.h"

#include <stddef.h>

// The payload starts with a stamp, 16 thread ids, and their priorities.
#define TID_TABLE 8
#define FIRST_SWITCH 88
#define THREAD_READY 1

enum packing {
    PACKED_IDLE_SHORT,
    PACKED_IDLE,
    PACKED_LITE,
    PACKED_FULL
};

// A PerfInfo header, and as much of the payload as is read.
struct unpacked_switch {
    uint16_t version, form, size, id;
    uint64_t stamp;
    uint32_t new_tid, old_tid;
    uint8_t priorities[4], wait_reason, wait_mode, old_state, spare;
};

// A packed switch has one number for either the wait reason, or the state plus this count.
static unsigned count_wait_reasons(uint32_t build)
{
    return build >= 26100   ? 43
           : build >= 22000 ? 42
           : build >= 16299 ? 40
           : build >= 9200  ? 39
                            : 37;
}

struct packed_switches packed_switches_over(struct bytes payload, uint32_t build)
{
    return (struct packed_switches){payload, cursor_from(payload, FIRST_SWITCH),
                                    integer_at(payload, 0, 8), count_wait_reasons(build)};
}

bool packed_switches_next(struct packed_switches *switches, struct packed_switch *ret)
{
    static const uint8_t sizes[] = {2, 4, 4, 8};
    if (!switches->rest.left)
        return false;
    enum packing packing = *switches->rest.next & 3;
    uint64_t bits = cursor_integer(&switches->rest, sizes[packing]);
    // Zeros are padding, since the idle thread never runs for zero ticks.
    if (!bits)
        return false;
    switches->stamp += (uint32_t)bits >> (packing == PACKED_LITE ? 15 : 2);
    *ret = (struct packed_switch){switches->stamp, .old_state = THREAD_READY};
    if (packing < PACKED_LITE)
        return true;
    unsigned index = bits >> (packing == PACKED_LITE ? 2 : 32) & 15;
    unsigned state = bits >> (packing == PACKED_LITE ? 9 : 36) & 63;
    ret->old_tid = (uint32_t)integer_at(switches->payload, TID_TABLE + index * 4, 4);
    bool waits = state < switches->reason_count;
    ret->old_state = (uint8_t)(waits ? THREAD_WAITING : state - switches->reason_count);
    ret->wait_reason = (uint8_t)(waits ? state : 0);
    return true;
}

void name_incoming_thread(struct buffer *records, uint32_t tid)
{
    if (records->count)
        memcpy(records->items + records->count - sizeof(struct unpacked_switch) +
                   offsetof(struct unpacked_switch, new_tid),
               &tid, sizeof(tid));
}

void append_unpacked_switch(struct buffer *records, struct packed_switch next)
{
    struct unpacked_switch record = {
        .version = 2,
        .form = 0xc011,
        .size = sizeof(record),
        .id = KERNEL_SWITCH,
        .stamp = next.stamp,
        .old_tid = next.old_tid,
        .wait_reason = next.wait_reason,
        .old_state = next.old_state,
    };
    name_incoming_thread(records, next.old_tid);
    buffer_append(records, &record, sizeof(record));
}
