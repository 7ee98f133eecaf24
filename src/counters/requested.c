#include "counters/requested.h"

struct error *requested_counters_init(struct requested_counters *requested,
                                      const struct text_vector *paths,
                                      const struct counter_query_options *options)
{
    TRY(counter_query_create(paths->items, paths->count, options, &requested->query));
    for (size_t i = 0; i < paths->count; i++)
        TRY(counter_path_parse(paths->items[i], &vector_slot(&requested->each, i)->path));
    return NULL;
}

void requested_counters_deinit(struct requested_counters *requested)
{
    vector_for_each (wanted, &requested->each) {
        counter_path_deinit(&wanted->path);
        error_destroy(wanted->why_not);
    }
    vector_deinit(&requested->each);
    counter_query_destroyp(&requested->query);
}

// A path without readings of its own may have lost them to an earlier one.
static const struct counter *find_match(const struct requested_counter *wanted,
                                        const struct counter_collection *collection)
{
    struct counter_path anywhere = wanted->path;
    anywhere.computer = NULL;
    vector_for_each (reading, &collection->readings)
        if (counter_path_matches(&anywhere, &reading->counter->name))
            return reading->counter;
    return NULL;
}

// By the end of a run its programs are gone, and with them the names to suggest for a typo.
static void keep_explanation(struct requested_counters *requested, size_t index)
{
    struct requested_counter *wanted = &requested->each.items[index];
    if (!counter_query_is_system_path(requested->query, index)) {
        CLEANUP(answer_deinit) struct answer objects = {0};
        if (!succeeds(counter_list_objects(wanted->path.name.object, &objects)))
            return;
    }
    error_destroy(wanted->why_not);
    wanted->why_not = counter_query_check_path(requested->query, index);
}

const struct counter_collection *requested_counters_collect(struct requested_counters *requested,
                                                            bool is_last)
{
    const struct counter_collection *collection = counter_query_collect(requested->query);
    vector_for_each (wanted, &requested->each)
        wanted->met_by = NULL;
    for (size_t i = collection->readings.count; i-- > 0;) {
        const struct counter *counter = collection->readings.items[i].counter;
        requested->each.items[counter->path_index].met_by = counter;
    }
    // An explanation takes a look at every instance, so it is renewed ever more rarely.
    bool explains = !is_last && __builtin_popcountll(requested->collections++) == 1;
    for (size_t i = 0; i < requested->each.count; i++) {
        struct requested_counter *wanted = &requested->each.items[i];
        wanted->met_by = wanted->met_by ?: find_match(wanted, collection);
        wanted->was_met |= wanted->met_by != NULL;
        if (explains && !wanted->was_met)
            keep_explanation(requested, i);
    }
    return collection;
}

struct error *requested_counters_check(struct requested_counters *requested, size_t index)
{
    const struct requested_counter *wanted = &requested->each.items[index];
    if (wanted->was_met)
        return NULL;
    return wanted->why_not ? error_usage("%s", wanted->why_not->message)
                           : counter_query_check_path(requested->query, index);
}
