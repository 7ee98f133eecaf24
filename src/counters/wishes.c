#include "counters/wishes.h"

struct error *counter_wishes_init(struct counter_wishes *wishes, const struct text_vector *paths,
                                  const struct counter_query_options *options)
{
    TRY(counter_query_create(paths->items, paths->count, options, &wishes->query));
    for (size_t i = 0; i < paths->count; i++)
        TRY(counter_path_parse(paths->items[i], &vector_slot(&wishes->each, i)->path));
    return NULL;
}

void counter_wishes_deinit(struct counter_wishes *wishes)
{
    vector_for_each (wish, &wishes->each) {
        counter_path_deinit(&wish->path);
        error_destroy(wish->why_not);
    }
    vector_deinit(&wishes->each);
    counter_query_destroyp(&wishes->query);
}

// A path without readings of its own may have lost them to an earlier one.
static const struct counter *find_match(const struct counter_wish *wish,
                                        const struct counter_collection *collection)
{
    struct counter_path anywhere = wish->path;
    anywhere.computer = NULL;
    vector_for_each (reading, &collection->readings)
        if (counter_path_matches(&anywhere, &reading->counter->name))
            return reading->counter;
    return NULL;
}

// By the end of a run its programs are gone, and with them the names that were nearly typed.
static void keep_explanation(struct counter_wishes *wishes, size_t index)
{
    struct counter_wish *wish = &wishes->each.items[index];
    if (!counter_query_is_system_path(wishes->query, index)) {
        CLEANUP(answer_deinit) struct answer objects = {0};
        struct error *absent = counter_list_objects(wish->path.name.object, &objects);
        bool is_absent = absent;
        error_destroy(absent);
        if (is_absent)
            return;
    }
    error_destroy(wish->why_not);
    wish->why_not = counter_query_check_path(wishes->query, index);
}

const struct counter_collection *counter_wishes_collect(struct counter_wishes *wishes, bool is_last)
{
    const struct counter_collection *collection = counter_query_collect(wishes->query);
    vector_for_each (wish, &wishes->each)
        wish->met_by = NULL;
    for (size_t i = collection->readings.count; i-- > 0;) {
        const struct counter *counter = collection->readings.items[i].counter;
        wishes->each.items[counter->path_index].met_by = counter;
    }
    // An explanation takes a look at every instance, so it is renewed ever more rarely.
    bool explains = !is_last && __builtin_popcountll(wishes->collections++) == 1;
    for (size_t i = 0; i < wishes->each.count; i++) {
        struct counter_wish *wish = &wishes->each.items[i];
        wish->met_by = wish->met_by ?: find_match(wish, collection);
        wish->was_met |= wish->met_by != NULL;
        if (explains && !wish->was_met)
            keep_explanation(wishes, i);
    }
    return collection;
}

struct error *counter_wishes_check(struct counter_wishes *wishes, size_t index)
{
    const struct counter_wish *wish = &wishes->each.items[index];
    if (wish->was_met)
        return NULL;
    return wish->why_not ? error_usage("%s", wish->why_not->message)
                         : counter_query_check_path(wishes->query, index);
}
