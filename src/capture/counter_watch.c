#include "capture/counter_watch.h"

void counter_watch_deinit(struct counter_watch *watch)
{
    vector_deinit(&watch->choices);
}

void counter_watch_pick(struct counter_watch *watch, const struct counter_collection *collection,
                        uint64_t time_ns, struct watched_readings *ret)
{
    vector_for_each (reading, &collection->readings) {
        const struct counter *counter = reading->counter;
        struct counter_choice *choice = vector_slot(&watch->choices, counter->id);
        if (!choice->is_made)
            *choice = (struct counter_choice){true, watch->choose(watch->context, counter)};
        if (choice->cookie)
            vector_push(ret, {choice->cookie, time_ns, watch->previous_ns, reading->value,
                              reading->has_value,
                              counter_is_cumulative(counter->definition->formula), reading->pid});
    }
    watch->previous_ns = time_ns;
}
