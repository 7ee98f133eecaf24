#include "counters/query.h"

#include <limits.h>
#include <strings.h>

#include "base/memory.h"
#include "base/text.h"
#include "counters/applications.h"
#include "counters/kernel_files.h"
#include "counters/objects/objects.h"
#include "counters/query_state.h"
#include "os/clock.h"

static struct error *add_request(struct counter_query *query, const char *text)
{
    struct request request = {0};
    TRY(counter_path_parse(text, &request.path));
    const char *instance = request.path.instance;
    const char *colon = instance ? strrchr(instance, ':') : NULL;
    if (colon && !colon[1 + strspn(colon + 1, "0123456789")]) {
        request.pid = (unsigned)minimum(strtoul(colon + 1, NULL, 10), (unsigned long)UINT_MAX);
        request.name_pattern = text_format("%.*s", (int)(colon - instance), instance);
    }
    vector_push(&query->requests, request);
    return NULL;
}

static struct tracker *add_tracker(struct counter_query *query, const char *name)
{
    struct tracker *tracker = tracker_create(name, query->requests.items, query->requests.count);
    vector_push(&query->trackers, tracker);
    return tracker;
}

bool counter_query_is_system_path(const struct counter_query *query, size_t path_index)
{
    const char *pattern = query->requests.items[path_index].path.object;
    for (size_t i = 0; i < query->system_count; i++)
        if (counter_part_matches(pattern, query->trackers.items[i]->name))
            return !strchr(pattern, '*');
    return false;
}

struct error *counter_query_create(const char *const *paths, size_t path_count,
                                   const struct counter_query_options *options,
                                   struct counter_query **ret)
{
    CLEANUP(counter_query_destroyp) struct counter_query *query = allocate(1, sizeof(*query));
    if (options)
        query->options = *options;
    query->options.root = query->options.root ? text_copy(query->options.root) : NULL;
    query->collecting.files = kernel_files_create(query->options.root);
    for (size_t i = 0; i < path_count; i++)
        TRY(add_request(query, paths[i]));
    for (const struct counter_object *const *object = system_objects; *object; object++)
        tracker_describe(add_tracker(query, (*object)->name), *object);
    query->system_count = query->trackers.count;

    bool needs_supplier = false;
    for (size_t i = 0; i < path_count; i++) {
        TRY(counter_query_check_request(query, i));
        needs_supplier |= !counter_query_is_system_path(query, i);
    }
    if (needs_supplier)
        query->supplier = query->options.supplier ?: &application_counters;
    if (query->supplier)
        query->supplier_state = query->supplier->open();
    *ret = take_pointer(query);
    return NULL;
}

void counter_query_destroy(struct counter_query *query)
{
    if (query->supplier)
        query->supplier->close(query->supplier_state);
    vector_for_each (tracker, &query->trackers)
        tracker_destroy(*tracker);
    vector_for_each (request, &query->requests) {
        counter_path_deinit(&request->path);
        free(request->name_pattern);
    }
    vector_deinit(&query->trackers);
    vector_deinit(&query->requests);
    kernel_files_destroy(query->collecting.files);
    string_pool_deinit(&query->collecting.warned);
    vector_deinit(&query->collecting.result.readings);
    vector_deinit(&query->collecting.result.warnings);
    free((char *)query->options.root);
    free(query);
}

static void describe_application(struct counter_query *query, const struct counter_object *object)
{
    struct tracker *found = NULL;
    vector_for_each (tracker, &query->trackers) {
        if (!(*tracker)->is_application && strcasecmp((*tracker)->name, object->name) == 0) {
            AUTO_FREE char *text = text_format(
                "a program's counters are left out, as their object '%s' has the name of a system "
                "object; rename it",
                object->name);
            collecting_warn(&query->collecting, text);
            return;
        }
        if (text_equal((*tracker)->name, object->name))
            found = *tracker;
    }
    found = found ?: add_tracker(query, object->name);
    found->is_application = true;
    tracker_describe(found, object);
}

static void list_applications(struct counter_query *query)
{
    for (size_t i = query->system_count; i < query->trackers.count; i++)
        tracker_describe(query->trackers.items[i], NULL);
    const struct counter_object *objects = NULL;
    size_t count = 0;
    struct error *err = query->supplier->list(query->supplier_state, &objects, &count);
    if (err) {
        collecting_warn(&query->collecting, err->message);
        error_destroy(err);
    }
    for (size_t i = 0; i < count; i++)
        describe_application(query, &objects[i]);
}

static void forget_what_has_gone(struct counter_query *query)
{
    size_t kept = 0;
    vector_for_each (tracker, &query->trackers) {
        if ((*tracker)->object) {
            slots_forget_empty(&(*tracker)->slots, query->collecting.round);
            query->trackers.items[kept++] = *tracker;
        } else {
            tracker_destroy(*tracker);
        }
    }
    query->trackers.count = kept;
}

static struct counter *name_counter(struct counter_query *query, const struct tracker *tracker,
                                    const struct instance_slot *slot, unsigned position,
                                    size_t path_index)
{
    const struct counter_definition *definition = tracker->counters.items[position];
    struct counter *counter = allocate(1, sizeof(*counter));
    *counter = (struct counter){
        .id = ++query->last_id,
        .name = {.object = tracker->name,
                 .instance = tracker->has_instances ? slot->name : NULL,
                 .index = slot->index,
                 .counter = definition->name},
        .definition = definition,
        .is_total =
            tracker->object->sums_total && !slot->index && text_equal(slot->name, COUNTER_TOTAL),
        .is_application = tracker->is_application,
        .path_index = path_index,
    };
    counter->path = counter_path_format(&counter->name);
    return counter;
}

static struct counter_reading read_value(const struct instance_slot *slot,
                                         const struct slot_value *value)
{
    const struct counter_definition *definition = value->counter->definition;
    struct counter_reading reading = {
        .counter = value->counter,
        .pid = slot->pid,
        .has_raw = value->now.presence == COUNTER_KNOWN,
    };
    if (reading.has_raw)
        counter_in_units(definition, &value->now, &reading.raw, &reading.base);
    reading.has_value = !slot->taken_over && counter_cook(definition, &value->before, &value->now,
                                                          slot->interval_ns, &reading.value);
    if (reading.has_value &&
        (definition->formula == COUNTER_AVERAGE || definition->formula == COUNTER_AVERAGE_TIMER))
        reading.observations = 1 + value->now.base - value->before.base;
    return reading;
}

// Most applications are one process, whose total would only say the same again.
static bool is_needless_total(const struct tracker *tracker, const struct request *request,
                              const struct instance_slot *slot, unsigned position)
{
    if (!tracker->is_application || !tracker->object->sums_total ||
        !text_equal(slot->name, COUNTER_TOTAL) ||
        strcasecmp(request->path.instance ?: "", COUNTER_TOTAL) == 0)
        return false;
    size_t members = 0;
    vector_for_each (other, &tracker->present)
        members +=
            *other != slot && (*other)->values.items[position].now.presence != COUNTER_ABSENT;
    return members < 2;
}

static void report_slot(struct counter_query *query, const struct tracker *tracker,
                        const struct matched_request *matched_request, struct instance_slot *slot)
{
    vector_for_each (position, &matched_request->counters) {
        struct slot_value *value = &slot->values.items[*position];
        if (value->now.presence == COUNTER_ABSENT ||
            is_needless_total(tracker, matched_request->request, slot, *position))
            continue;
        matched_request->request->matched = true;
        if (value->reported_round == query->collecting.round)
            continue;
        value->reported_round = query->collecting.round;
        if (!value->counter)
            value->counter =
                name_counter(query, tracker, slot, *position,
                             (size_t)(matched_request->request - query->requests.items));
        vector_push(&query->collecting.result.readings, read_value(slot, value));
    }
}

static void report_request(struct counter_query *query, struct request *request)
{
    request->matched = false;
    vector_for_each (tracker, &query->trackers) {
        vector_for_each (matched_request, &(*tracker)->matched_requests) {
            if (matched_request->request != request)
                continue;
            vector_for_each (slot, &(*tracker)->present)
                if (tracker_slot_matches(*tracker, *slot, request))
                    report_slot(query, *tracker, matched_request, *slot);
        }
    }
}

const struct counter_collection *counter_query_collect(struct counter_query *query)
{
    struct collecting *collecting = &query->collecting;
    struct counter_collection *result = &collecting->result;
    collecting->round++;
    result->readings.count = result->warnings.count = 0;
    result->time_ns = clock_now_ns();
    result->wall_ns = clock_read_ns(CLOCK_REALTIME);
    kernel_files_refresh(collecting->files);
    if (query->supplier)
        list_applications(query);
    vector_for_each (tracker, &query->trackers)
        tracker_collect(*tracker, collecting);
    if (query->options.forgets)
        forget_what_has_gone(query);
    if (!collecting->names_only)
        vector_for_each (request, &query->requests)
            report_request(query, request);
    return result;
}

struct error *counter_query_survey(const char *path, const struct counter_query_options *options,
                                   struct counter_query **ret)
{
    TRY(counter_query_create(&path, 1, options, ret));
    (*ret)->collecting.names_only = true;
    counter_query_collect(*ret);
    return NULL;
}
