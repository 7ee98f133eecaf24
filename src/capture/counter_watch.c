#include "capture/counter_watch.h"

void counter_watch_deinit(struct counter_watch *watch)
{
    vector_deinit(&watch->choices);
    vector_deinit(&watch->ready);
}

void counter_watch_collect(struct counter_watch *watch, const struct counter_collection *collection,
                           uint64_t start_ns)
{
    if (!watch)
        return;
    uint64_t time_ns = collection->time_ns - start_ns;
    AUTO_VECTOR struct watched_readings chosen = {0};
    vector_for_each (reading, &collection->readings) {
        const struct counter *counter = reading->counter;
        struct counter_choice *choice = vector_slot(&watch->choices, counter->id);
        if (!choice->is_made)
            *choice = (struct counter_choice){true, watch->choose(watch->context, counter)};
        if (choice->interest)
            vector_push(&chosen,
                        {choice->interest, time_ns, watch->previous_ns, reading->value,
                         reading->has_value, counter_is_cumulative(counter->definition->formula),
                         reading->pid});
    }
    watch->previous_ns = time_ns;
    // Only now, as the draining thread must not wait for a thread that has less urgency.
    pthread_mutex_lock(&watch->lock);
    vector_for_each (reading, &chosen)
        vector_push(&watch->ready, *reading);
    pthread_mutex_unlock(&watch->lock);
}

void counter_watch_show(struct counter_watch *watch, struct sender *sender)
{
    if (!watch)
        return;
    pthread_mutex_lock(&watch->lock);
    AUTO_VECTOR struct watched_readings readings = watch->ready;
    watch->ready = (struct watched_readings){0};
    pthread_mutex_unlock(&watch->lock);
    vector_for_each (reading, &readings)
        watch->see(watch->context, sender, reading);
}
