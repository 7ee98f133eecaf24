// Finds out why a query's path matches nothing on this machine.
#include <sys/utsname.h>

#include "base/text.h"
#include "counters/explain.h"
#include "counters/query_state.h"

// Shortens "host.example.org" to "host".
static bool is_this_computer(const char *pattern, char *host)
{
    if (counter_part_matches(pattern, host))
        return true;
    *strchrnul(host, '.') = '\0';
    return counter_part_matches(pattern, host) || counter_part_matches(pattern, "localhost") ||
           text_equal(pattern, ".") || text_equal(pattern, "127.0.0.1");
}

static struct error *check_computer(const struct counter_path *path)
{
    struct utsname system;
    if (!path->computer || uname(&system) < 0 || is_this_computer(path->computer, system.nodename))
        return NULL;
    return error_usage("'%s': the computer '%s' is not this one, '%s'; leave it out of the path, "
                       "or run kerntide there",
                       path->text, path->computer, system.nodename);
}

static void gather_choices(const struct counter_query *query, const struct counter_path *path,
                           struct counter_choices *choices)
{
    vector_for_each (each, &query->trackers) {
        const struct tracker *tracker = *each;
        if (!tracker->object)
            continue;
        vector_push(&choices->objects, tracker->name);
        if (!counter_part_matches(path->object, tracker->name))
            continue;
        choices->has_instances |= tracker->has_instances;
        vector_for_each (position, &tracker->positions)
            vector_push(&choices->counters, tracker->counters.items[*position]->name);
    }
}

struct error *counter_query_check_request(const struct counter_query *query, size_t path_index)
{
    const struct counter_path *path = &query->requests.items[path_index].path;
    TRY(check_computer(path));
    if (!counter_query_is_system_path(query, path_index))
        return NULL;
    CLEANUP(counter_choices_deinit) struct counter_choices choices = {0};
    gather_choices(query, path, &choices);
    return counter_explain_shape(path, &choices, "");
}

struct error *counter_query_check_path(struct counter_query *query, size_t path_index)
{
    const struct request *request = &query->requests.items[path_index];
    if (request->matched)
        return NULL;
    const struct counter_path *path = &request->path;
    CLEANUP(counter_choices_deinit) struct counter_choices choices = {0};
    gather_choices(query, path, &choices);
    TRY(counter_explain_shape(path, &choices, ""));

    // The query has kept only the instances that it was asked for.
    AUTO_FREE char *everything = text_format("\\%s(*)\\*", path->object);
    CLEANUP(counter_query_destroyp) struct counter_query *survey = NULL;
    TRY(counter_query_survey(everything, &query->options, &survey));
    CLEANUP(arena_deinit) struct arena arena = {0};
    vector_for_each (tracker, &survey->trackers) {
        vector_for_each (slot, &(*tracker)->present) {
            AUTO_FREE char *instance = counter_instance_format((*slot)->name, (*slot)->index);
            AUTO_FREE char *line = counter_path_on_one_line(instance);
            if ((*tracker)->has_instances)
                vector_push(&choices.instances, arena_copy_text(&arena, line));
        }
    }
    const struct text_vector *warnings = &survey->collecting.result.warnings;
    if (warnings->count && !choices.instances.count)
        return error_usage("'%s': %s", path->text, warnings->items[0]);
    return counter_explain_instance(path, &choices, "");
}

struct error *counter_query_check(struct counter_query *query)
{
    for (size_t i = 0; i < query->requests.count; i++)
        TRY(counter_query_check_path(query, i));
    return NULL;
}
