// Waits that are alike: of one thread, with the same stack, reason and waker.
#pragma once

#include "model/wait_place.h"
#include "select/spans.h"

struct wait_group {
    uint32_t thread;
    uint32_t waker_tid; // 0 if there were several.
    const char *waker, *waker_kind;
    struct wait_place place;
    uint64_t count, total_ns, max_ns;
    uint32_t number; // In the order of their first waits.
};

struct known_place {
    struct wait_place place;
    uint32_t key; // The same for places that read the same.
};

// A zeroed struct is empty.
struct wait_groups {
    VECTOR(struct wait_group) groups;
    bool any_stack, any_reason;
    uint64_t deep_frames; // The number of frames of deep stacks listed so far.
    bool any_shortened;
    struct string_pool texts; // To give to the timeline.

    struct id_map place_numbers, group_numbers, pairs;
    VECTOR(struct known_place) places;
};

void wait_groups_deinit(struct wait_groups *waits);
// Returns the span's place, which is cached. The pointer is valid until the next call.
const struct known_place *wait_groups_place(struct wait_groups *waits, const struct model *model,
                                            const struct span *span);
// Takes a blocked span. Returns its group's number, from 1.
uint32_t wait_groups_add(struct wait_groups *waits, const struct model *model,
                         const struct span *span);

static inline bool wait_groups_lack_stacks(const struct wait_groups *waits)
{
    return waits->groups.count && !waits->any_stack;
}
