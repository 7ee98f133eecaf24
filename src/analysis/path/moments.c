#include "analysis/path/moments.h"

#include "base/numbers.h"

size_t moments_search(const struct moments *moments, uint64_t time_ns)
{
    return time_ns ? vector_upper_bound(moments, time_ns, time_ns - 1) : 0;
}

static int compare_moments(const void *left, const void *right)
{
    const struct moment *a = left, *b = right;
    return three_way(a->time_ns, b->time_ns) ?: three_way(a->who, b->who) ?: three_way(a->what, b->what);
}

void moments_put_in_order(struct moments *moments)
{
    for (size_t i = 1; i < moments->count; i++) {
        if (moments->items[i].time_ns < moments->items[i - 1].time_ns) {
            vector_sort(moments, compare_moments);
            return;
        }
    }
}
