#include "model/time_ranges.h"

#include "base/numbers.h"

static bool try_joining(struct time_range *range, struct time_range other)
{
    if (other.first_ns > range->last_ns || other.last_ns < range->first_ns)
        return false;
    *range = (struct time_range){minimum(range->first_ns, other.first_ns),
                                 maximum(range->last_ns, other.last_ns)};
    return true;
}

void time_ranges_add(struct time_ranges *ranges, struct time_range range)
{
    while (ranges->count && try_joining(&range, *vector_last(ranges)))
        ranges->count--;
    vector_push(ranges, range);
}

static int compare_starts(const void *left, const void *right)
{
    const struct time_range *a = left, *b = right;
    return three_way(a->first_ns, b->first_ns);
}

void time_ranges_put_in_order(struct time_ranges *ranges)
{
    bool is_in_order = true;
    for (size_t i = 1; i < ranges->count; i++)
        is_in_order &= ranges->items[i - 1].last_ns < ranges->items[i].first_ns;
    if (is_in_order)
        return;
    vector_sort(ranges, compare_starts);
    size_t count = 1;
    for (size_t i = 1; i < ranges->count; i++)
        if (!try_joining(&ranges->items[count - 1], ranges->items[i]))
            ranges->items[count++] = ranges->items[i];
    ranges->count = count;
}

size_t time_ranges_find(const struct time_ranges *ranges, uint64_t time_ns)
{
    return time_ns ? vector_upper_bound(ranges, last_ns, time_ns - 1) : 0;
}

bool time_ranges_touch(const struct time_ranges *ranges, uint64_t first_ns, uint64_t last_ns)
{
    size_t index = time_ranges_find(ranges, first_ns);
    return index < ranges->count && ranges->items[index].first_ns <= last_ns;
}

void time_ranges_intersect(struct time_ranges *ranges, const struct time_ranges *other)
{
    struct time_ranges both = {0};
    vector_for_each (range, ranges)
        for (size_t i = time_ranges_find(other, range->first_ns);
             i < other->count && other->items[i].first_ns <= range->last_ns; i++)
            vector_push(&both, {maximum(range->first_ns, other->items[i].first_ns),
                                minimum(range->last_ns, other->items[i].last_ns)});
    vector_deinit(ranges);
    *ranges = both;
}

uint64_t time_ranges_overlap_ns(const struct time_ranges *ranges, uint64_t start_ns,
                                uint64_t end_ns)
{
    uint64_t overlap_ns = 0;
    for (size_t i = time_ranges_find(ranges, start_ns);
         i < ranges->count && ranges->items[i].first_ns < end_ns; i++)
        overlap_ns += minimum(end_ns, ranges->items[i].last_ns) -
                      maximum(start_ns, ranges->items[i].first_ns);
    return overlap_ns;
}
