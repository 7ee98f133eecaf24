// The times that --within keeps of each thread: those of its instances, as in instances.h.
#pragma once

#include "model/model.h"
#include "model/time_ranges.h"

struct instance;
struct selection;

// A zeroed one keeps nothing.
struct within {
    struct id_map thread_numbers; // By tid, so that a span goes on through an exec.
    VECTOR(struct time_ranges) threads;
    struct time_ranges any_thread;
    uint64_t named, kept; // How many have such a name, and how many of those meet the condition.
};

// Looks among the threads and times that the rest of `selection` keeps.
MUST_CHECK struct error *within_init(struct within *within, const struct selection *selection,
                                     struct model *model);
void within_deinit(struct within *within);

// Whether the instance meets one of the conditions that name it.
bool within_keeps(const struct selection *selection, const struct instance *instance);

// NULL if nothing of the thread is kept.
static inline const struct time_ranges *within_thread(const struct within *within, uint32_t tid)
{
    uint32_t number = id_map_get(&within->thread_numbers, tid, 0);
    return number ? &within->threads.items[number - 1] : NULL;
}
