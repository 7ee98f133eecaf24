// Tables of the objects, counters and instances that there are now.
#include "base/text.h"
#include "counters/query_state.h"

// Completes a filter, which may stop after the object or the instance, to a path.
static char *filter_as_path(const char *filter)
{
    if (!filter)
        return text_copy("\\*(*)\\*");
    struct counter_path path;
    if (succeeds(counter_path_parse(filter, &path))) {
        char *text = path.instance
                         ? text_copy(filter)
                         : text_format("%.*s(*)\\%s", (int)(strrchr(filter, '\\') - filter), filter,
                                       path.counter);
        counter_path_deinit(&path);
        return text;
    }
    int length = (int)strlen(filter) - text_ends_with(filter, "\\");
    return text_format("%s%.*s%s\\*", *filter == '\\' ? "" : "\\", length, filter,
                       strchr(filter, '(') ? "" : "(*)");
}

static bool is_listed(const struct tracker *tracker)
{
    return tracker->object && tracker->interests.count && tracker->interests.items->counters.count;
}

static bool is_listed_slot(const struct tracker *tracker, const struct instance_slot *slot)
{
    return tracker_slot_matches(tracker, slot, tracker->interests.items->request);
}

static size_t count_instances(const struct tracker *tracker)
{
    size_t count = 0;
    vector_for_each (slot, &tracker->present)
        count += is_listed_slot(tracker, *slot);
    return count;
}

static struct error *survey(const char *filter, struct answer *answer, struct counter_query **ret)
{
    AUTO_FREE char *path = filter_as_path(filter);
    TRY(counter_query_survey(path, NULL, ret));
    bool any_instance = text_equal((*ret)->requests.items->path.instance ?: "*", "*");
    bool found = false;
    vector_for_each (tracker, &(*ret)->trackers)
        found |= is_listed(*tracker) && (any_instance || count_instances(*tracker));
    vector_for_each (warning, &(*ret)->collecting.result.warnings)
        answer_warn(answer, "%s", *warning);
    return found ? NULL : counter_query_check_path(*ret, 0);
}

static void put_copy(struct answer *answer, struct table *table, const char *text)
{
    table_put_text(table, arena_copy_text(&answer->arena, text));
}

struct error *counter_list_objects(const char *filter, struct answer *answer)
{
    CLEANUP(counter_query_destroyp) struct counter_query *query = NULL;
    TRY(survey(filter, answer, &query));
    struct table *table = answer_add_table(answer, "objects");
    table_add_column(table, "object", COLUMN_TEXT, 0);
    table_add_column(table, "kind", COLUMN_TEXT, 0);
    table_add_column(table, "counters", COLUMN_COUNT, 0);
    table_add_column(table, "instances", COLUMN_COUNT, 0);
    table_add_column(table, "description", COLUMN_TEXT, COLUMN_LABEL);
    vector_for_each (each, &query->trackers) {
        const struct tracker *tracker = *each;
        if (!is_listed(tracker))
            continue;
        put_copy(answer, table, tracker->name);
        table_put_text(table, tracker->is_application ? "application" : "system");
        table_put_integer(table, tracker->interests.items->counters.count);
        table_put_integer_if(table, tracker->has_instances, count_instances(tracker));
        put_copy(answer, table, tracker->description);
    }
    return NULL;
}

static char *path_for_all_instances(const struct tracker *tracker, const char *counter)
{
    struct counter_name name = {.object = tracker->name, .counter = counter};
    char *plain = counter_path_format(&name);
    if (!tracker->has_instances)
        return plain;
    const char *last = strrchr(plain, '\\');
    char *path = text_format("%.*s(*)%s", (int)(last - plain), plain, last);
    free(plain);
    return path;
}

struct error *counter_list_counters(const char *filter, struct answer *answer)
{
    CLEANUP(counter_query_destroyp) struct counter_query *query = NULL;
    TRY(survey(filter, answer, &query));
    struct table *table = answer_add_table(answer, "counters");
    table_add_column(table, "path", COLUMN_TEXT, 0);
    table_add_column(table, "object", COLUMN_TEXT, COLUMN_HIDDEN);
    table_add_column(table, "counter", COLUMN_TEXT, COLUMN_HIDDEN);
    table_add_column(table, "type", COLUMN_TEXT, 0);
    table_add_column(table, "description", COLUMN_TEXT, COLUMN_FOOTNOTE);
    table_add_column(table, "source", COLUMN_TEXT, 0);
    vector_for_each (each, &query->trackers) {
        const struct tracker *tracker = *each;
        if (!is_listed(tracker))
            continue;
        vector_for_each (position, &tracker->interests.items->counters) {
            const struct counter_definition *definition = tracker->counters.items[*position];
            AUTO_FREE char *path = path_for_all_instances(tracker, definition->name);
            put_copy(answer, table, path);
            put_copy(answer, table, tracker->name);
            put_copy(answer, table, definition->name);
            table_put_text(table, counter_formula_name(definition->formula));
            put_copy(answer, table, definition->description);
            put_copy(answer, table, definition->source);
        }
    }
    return NULL;
}

struct error *counter_list_instances(const char *filter, struct answer *answer)
{
    CLEANUP(counter_query_destroyp) struct counter_query *query = NULL;
    TRY(survey(filter, answer, &query));
    struct table *table = answer_add_table(answer, "instances");
    table_add_column(table, "object", COLUMN_TEXT, COLUMN_DITTO);
    table_add_column(table, "instance", COLUMN_TEXT, 0);
    table_add_column(table, "pid", COLUMN_ID, 0);
    vector_for_each (tracker, &query->trackers) {
        vector_for_each (slot, &(*tracker)->present) {
            if (!(*tracker)->has_instances || !is_listed_slot(*tracker, *slot))
                continue;
            AUTO_FREE char *instance = counter_instance_format((*slot)->name, (*slot)->index);
            put_copy(answer, table, (*tracker)->name);
            put_copy(answer, table, instance);
            table_put_integer_if(table, (*slot)->pid, (*slot)->pid);
        }
    }
    return NULL;
}

struct error *counter_list_paths(const char *filter, struct answer *answer)
{
    // Only reading a counter shows whether an instance has it.
    AUTO_FREE char *path = filter_as_path(filter);
    CLEANUP(counter_query_destroyp) struct counter_query *query = NULL;
    TRY(counter_query_create((const char *[]){path}, 1, NULL, &query));
    const struct counter_collection *collection = counter_query_collect(query);
    TRY(counter_query_check(query));
    struct table *table = answer_add_table(answer, "paths");
    table_add_column(table, "path", COLUMN_TEXT, 0);
    vector_for_each (reading, &collection->readings)
        put_copy(answer, table, reading->counter->path);
    return NULL;
}
