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
    return tracker->object && tracker->matched_requests.count &&
           tracker->matched_requests.items->counters.count;
}

static bool is_listed_slot(const struct tracker *tracker, const struct instance_slot *slot)
{
    return tracker_slot_matches(tracker, slot, tracker->matched_requests.items->request);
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

static void put_object(struct table *table, const struct tracker *tracker, size_t counters)
{
    table_text_copy(table, "object", 0, tracker->name);
    table_text(table, "kind", 0, tracker->is_application ? "application" : "system");
    table_count(table, "counters", 0, counters);
    table_count_if(table, "instances", 0, tracker->has_instances, count_instances(tracker));
    table_text_copy(table, "description", COLUMN_LABEL, tracker->description);
    table_end_row(table);
}

struct error *counter_list_objects(const char *filter, struct answer *answer)
{
    CLEANUP(counter_query_destroyp) struct counter_query *query = NULL;
    TRY(survey(filter, answer, &query));
    struct table *table = answer_add_table(answer, "objects");
    put_object(table_blank_row(table), &(struct tracker){0}, 0);
    vector_for_each (tracker, &query->trackers)
        if (is_listed(*tracker))
            put_object(table, *tracker, (*tracker)->matched_requests.items->counters.count);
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

static void put_counter(struct table *table, const char *path, const char *object,
                        const struct counter_definition *definition)
{
    table_text_copy(table, "path", 0, path);
    table_text_copy(table, "object", COLUMN_HIDDEN, object);
    table_text_copy(table, "counter", COLUMN_HIDDEN, definition->name);
    table_text(table, "type", 0, counter_formula_name(definition->formula));
    table_text_copy(table, "description", COLUMN_FOOTNOTE, definition->description);
    table_text_copy(table, "source", 0, definition->source);
    table_end_row(table);
}

struct error *counter_list_counters(const char *filter, struct answer *answer)
{
    CLEANUP(counter_query_destroyp) struct counter_query *query = NULL;
    TRY(survey(filter, answer, &query));
    struct table *table = answer_add_table(answer, "counters");
    put_counter(table_blank_row(table), NULL, NULL, &(struct counter_definition){0});
    vector_for_each (each, &query->trackers) {
        const struct tracker *tracker = *each;
        if (!is_listed(tracker))
            continue;
        vector_for_each (position, &tracker->matched_requests.items->counters) {
            const struct counter_definition *definition = tracker->counters.items[*position];
            AUTO_FREE char *path = path_for_all_instances(tracker, definition->name);
            put_counter(table, path, tracker->name, definition);
        }
    }
    return NULL;
}

static void put_instance(struct table *table, const char *object, const char *instance,
                         uint64_t pid)
{
    table_text_copy(table, "object", COLUMN_DITTO, object);
    table_text_copy(table, "instance", 0, instance);
    table_id_if(table, "pid", 0, pid, pid);
    table_end_row(table);
}

struct error *counter_list_instances(const char *filter, struct answer *answer)
{
    CLEANUP(counter_query_destroyp) struct counter_query *query = NULL;
    TRY(survey(filter, answer, &query));
    struct table *table = answer_add_table(answer, "instances");
    put_instance(table_blank_row(table), NULL, NULL, 0);
    vector_for_each (tracker, &query->trackers) {
        vector_for_each (slot, &(*tracker)->present) {
            if (!(*tracker)->has_instances || !is_listed_slot(*tracker, *slot))
                continue;
            AUTO_FREE char *instance = counter_instance_format((*slot)->name, (*slot)->index);
            put_instance(table, (*tracker)->name, instance, (*slot)->pid);
        }
    }
    return NULL;
}

void counter_put_path(struct table *table, const char *path)
{
    table_text_copy(table, "path", 0, path);
    table_end_row(table);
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
    counter_put_path(table_blank_row(table), NULL);
    vector_for_each (reading, &collection->readings)
        counter_put_path(table, reading->counter->path);
    return NULL;
}
