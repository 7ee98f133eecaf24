#include "analysis/path/repeats.h"

#include "base/numbers.h"

void repeats_deinit(struct repeats *repeats)
{
    vector_for_each (lock, &repeats->locks)
        vector_deinit(&lock->intervals);
    vector_deinit(&repeats->locks);
    id_map_deinit(&repeats->numbers);
}

// As in a union-find, each search halves the way for the next.
static size_t latest_unwalked(struct repeated_interval *intervals, size_t index)
{
    while (intervals[index].skip) {
        intervals[index].skip += intervals[index - intervals[index].skip].skip;
        index -= intervals[index].skip;
    }
    return index;
}

size_t repeats_skip(struct repeats *repeats, uint32_t lock, uint32_t contended, size_t before_first,
                    size_t last)
{
    uint32_t number = id_map_number(&repeats->numbers, lock, contended);
    if (number > repeats->locks.count)
        vector_push(&repeats->locks, {lock, contended});
    struct lock_repeats *own = &repeats->locks.items[number - 1];
    vector_slot(&own->intervals, last + 1);
    struct repeated_interval *intervals = own->intervals.items;
    if (!intervals[last].skip) {
        intervals[last].skip = 1;
        return last;
    }
    size_t reached = maximum(latest_unwalked(intervals, last), before_first);
    intervals[reached + 1].change++;
    intervals[last + 1].change--;
    return reached;
}
