// Lists of times, each with two ids, that are read backwards.
#pragma once

#include "base/vector.h"

struct moment {
    uint64_t time_ns;
    uint32_t what, who; // Each list says what these are.
};

// A zeroed list is empty.
struct moments {
    struct moment *items;
    size_t count, capacity;
    size_t hint; // What the last search gave. The next is usually just before it.
};

// The slow part of `moments_before`.
size_t moments_search(const struct moments *moments, uint64_t time_ns);
// Sorts the list by time. Cheap if it is sorted already.
void moments_put_in_order(struct moments *moments);

// Counts the moments before `time_ns`.
static inline size_t moments_before(struct moments *moments, uint64_t time_ns)
{
    const size_t near = 4;
    const struct moment *items = moments->items;
    size_t count = moments->hint;
    if ((count < moments->count && items[count].time_ns < time_ns) ||
        (count > near && items[count - near - 1].time_ns >= time_ns))
        return moments->hint = moments_search(moments, time_ns);
    while (count && items[count - 1].time_ns >= time_ns)
        count--;
    return moments->hint = count;
}
