// A column of a block of events, as it is read: a cursor with less to update, and faster varints.
#pragma once

#include <stddef.h>

#include "base/bytes.h"

#define LIKELY(condition) __builtin_expect(!!(condition), 1)

struct lane {
    const uint8_t *next, *end;
};

static inline struct lane lane_over(struct bytes bytes)
{
    return (struct lane){bytes.data, bytes.size ? bytes.data + bytes.size : bytes.data};
}

// Returns the end of the varint, or NULL if it is malformed.
static __attribute__((noinline, unused)) const uint8_t *read_long_varint(struct lane lane,
                                                                         uint64_t *ret)
{
    struct cursor cursor = {lane.next, (size_t)(lane.end - lane.next)};
    *ret = cursor_varint(&cursor);
    return cursor.overrun ? NULL : cursor.next;
}

static inline __attribute__((always_inline)) uint64_t read_varint(struct lane *lane,
                                                                  bool *is_malformed)
{
    uint64_t word;
    if (LIKELY(lane->end - lane->next >= (ptrdiff_t)sizeof(word))) {
        memcpy(&word, lane->next, sizeof(word));
        if (LIKELY(!(word & 0x80))) {
            lane->next++;
            return word & 0x7f;
        }
        // Up to eight bytes without a branch on the length, which values do not make predictable.
        uint64_t stops = ~word & 0x8080808080808080;
        if (LIKELY(stops)) {
            lane->next += __builtin_ctzll(stops) / 8 + 1;
            word &= stops ^ (stops - 1);
            word = (word & 0x007f007f007f007f) | (word & 0x7f007f007f007f00) >> 1;
            word = (word & 0x00003fff00003fff) | (word & 0x3fff00003fff0000) >> 2;
            return (word & 0x000000000fffffff) | (word & 0x0fffffff00000000) >> 4;
        }
    }
    uint64_t value;
    const uint8_t *next = read_long_varint(*lane, &value);
    *is_malformed |= !next;
    lane->next = next ?: lane->end;
    return value;
}
