// Gives each thread or process an index for a collector's vector, which passes to another once it
// has ended. So the vector's size follows the number alive at once, not pid_max.
#pragma once

#include "base/id_map.h"
#include "base/vector.h"

// A zeroed struct is empty.
struct task_slots {
    struct id_map numbers; // From 1.
    struct id_vector spare;
};

static inline void task_slots_deinit(struct task_slots *slots)
{
    id_map_deinit(&slots->numbers);
    vector_deinit(&slots->spare);
}

static inline uint32_t task_slot(struct task_slots *slots, uint32_t id)
{
    uint32_t *number = id_map_slot(&slots->numbers, 0, id);
    if (!*number)
        *number = slots->spare.count ? slots->spare.items[--slots->spare.count]
                                     : (uint32_t)slots->numbers.count;
    return *number - 1;
}

// The caller must first empty the slot's item.
static inline void task_slot_release(struct task_slots *slots, uint32_t id)
{
    uint32_t number = id_map_get(&slots->numbers, 0, id);
    if (number)
        vector_push(&slots->spare, number);
    id_map_remove(&slots->numbers, 0, id);
}
