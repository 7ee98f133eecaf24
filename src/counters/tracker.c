#include "counters/tracker.h"

#include <strings.h>

#include "base/memory.h"
#include "base/text.h"
#include "base/utf8.h"
#include "counters/pattern.h"
#include "os/clock.h"

// No process has this identity, so no instance is taken for the total.
#define TOTAL_IDENTITY UINT64_MAX

struct counter_sink {
    struct tracker *tracker;
    struct collecting *collecting;
    struct arena arena;
    VECTOR(struct observed_instance) observed_instances;
    VECTOR(struct counter_raw) raws; // For each instance, one for each counter.
    bool wants_total;
    unsigned needs, total_needs, instance_needs;
};

void collecting_warn(struct collecting *collecting, const char *text)
{
    size_t known = collecting->warned.texts.count;
    const char *kept = string_pool_intern(&collecting->warned, text);
    if (collecting->warned.texts.count > known)
        vector_push(&collecting->result.warnings, kept);
}

struct tracker *tracker_create(const char *name, struct request *requests, size_t request_count)
{
    struct tracker *tracker = allocate(1, sizeof(*tracker));
    tracker->name = arena_copy_text(&tracker->arena, name);
    for (size_t i = 0; i < request_count; i++)
        if (counter_part_matches(requests[i].path.object, name))
            vector_push(&tracker->matched_requests,
                        (struct matched_request){.request = &requests[i]});
    return tracker;
}

void tracker_destroy(struct tracker *tracker)
{
    vector_for_each (matched_request, &tracker->matched_requests)
        vector_deinit(&matched_request->counters);
    vector_deinit(&tracker->matched_requests);
    vector_deinit(&tracker->counters);
    vector_deinit(&tracker->positions);
    vector_deinit(&tracker->present);
    slots_deinit(&tracker->slots);
    arena_deinit(&tracker->arena);
    free(tracker);
}

static const char *keep_text(struct tracker *tracker, const char *text)
{
    return arena_copy_text(&tracker->arena, text ?: "");
}

static struct counter_definition *keep_definition(struct tracker *tracker,
                                                  const struct counter_definition *definition)
{
    struct counter_definition *kept = arena_copy(&tracker->arena, definition, sizeof(*kept));
    kept->name = keep_text(tracker, kept->name);
    kept->source = keep_text(tracker, kept->source);
    kept->description = keep_text(tracker, kept->description);
    return kept;
}

// A new build of a program may give a counter another type. Old values mean nothing in the new
// type.
static void redefine(struct tracker *tracker, unsigned position,
                     const struct counter_definition *definition)
{
    *tracker->counters.items[position] = *keep_definition(tracker, definition);
    vector_for_each (slot, &tracker->slots.all)
        vector_slot(&(*slot)->values, position)->now.presence = COUNTER_UNKNOWN;
}

static unsigned find_or_add_counter(struct tracker *tracker,
                                    const struct counter_definition *definition, unsigned guess)
{
    unsigned count = (unsigned)tracker->counters.count;
    for (unsigned tried = 0; tried < count; tried++) {
        unsigned position = (guess + tried) % count;
        const struct counter_definition *known = tracker->counters.items[position];
        if (!text_equal(known->name, definition->name))
            continue;
        if (known->formula != definition->formula || known->unit != definition->unit)
            redefine(tracker, position, definition);
        return position;
    }
    vector_push(&tracker->counters, keep_definition(tracker, definition));
    vector_for_each (matched_request, &tracker->matched_requests) {
        if (counter_part_matches(matched_request->request->path.counter, definition->name)) {
            vector_push(&matched_request->counters, count);
            matched_request->needs |= definition->needs;
        }
    }
    return count;
}

void tracker_describe(struct tracker *tracker, const struct counter_object *object)
{
    tracker->object = object;
    tracker->positions.count = 0;
    if (!object)
        return;
    tracker->has_instances = object->has_instances;
    if (!tracker->description)
        tracker->description = keep_text(tracker, object->description);
    for (unsigned i = 0; i < object->counter_count; i++)
        vector_push(&tracker->positions, find_or_add_counter(tracker, &object->counters[i], i));
}

// Whether the request picks the instance by its pid or its alias, which need no index.
static bool picks(const struct request *request, const char *name, const char *alias, unsigned pid)
{
    const char *pattern = request->path.instance;
    if (request->pid && request->pid == pid &&
        (counter_part_matches(request->name_pattern, name) ||
         (alias && counter_part_matches(request->name_pattern, alias))))
        return true;
    return alias && pattern && !strchr(pattern, '*') && counter_part_matches(pattern, alias);
}

bool tracker_slot_matches(const struct tracker *tracker, const struct instance_slot *slot,
                          const struct request *request)
{
    const struct counter_path *path = &request->path;
    if (counter_path_matches_instance(path, tracker->has_instances ? slot->name : NULL,
                                      slot->index))
        return true;
    return (path->index <= 0 || (unsigned)path->index == slot->index) &&
           picks(request, slot->name, slot->alias, slot->pid);
}

// Indexes are assigned later, among all instances of one name, so they are ignored here.
static bool may_match(const struct matched_request *matched_request,
                      const struct counter_instance *instance)
{
    const struct request *request = matched_request->request;
    return matched_request->counters.count &&
           (counter_path_matches_instance(&request->path, instance->name,
                                          request->path.name.index) ||
            (instance->name && picks(request, instance->name, instance->alias, instance->pid)));
}

static bool is_wanted(const struct tracker *tracker, const struct counter_instance *instance,
                      unsigned *needs)
{
    bool wanted = false;
    vector_for_each (matched_request, &tracker->matched_requests) {
        if (may_match(matched_request, instance)) {
            wanted = true;
            *needs |= matched_request->needs;
        }
    }
    return wanted;
}

static const char *with_parent(struct counter_sink *sink, const char *parent, const char *name)
{
    if (!name)
        return NULL;
    // The kernel cuts a name at 15 bytes, often inside a character.
    return utf8_replace_invalid(parent ? arena_format(&sink->arena, "%s/%s", parent, name)
                                       : arena_copy_text(&sink->arena, name));
}

struct counter_raw *counter_sink_add(struct counter_sink *sink,
                                     const struct counter_instance *instance)
{
    const struct counter_object *object = sink->tracker->object;
    struct observed_instance observed_instance = {.instance = *instance};
    observed_instance.instance.name = with_parent(sink, instance->parent, instance->name);
    observed_instance.instance.alias = with_parent(sink, instance->parent, instance->alias);
    bool is_summed = sink->wants_total && !instance->not_in_total;
    sink->instance_needs = is_summed ? sink->total_needs : 0;
    if (!is_wanted(sink->tracker, &observed_instance.instance, &sink->instance_needs) && !is_summed)
        return NULL;

    observed_instance.instance.name = observed_instance.instance.name ?: "";
    observed_instance.leaves_first_index =
        object->sums_total && strcasecmp(observed_instance.instance.name, COUNTER_TOTAL) == 0;
    // Each instance has its own time, as reading thousands of them takes a while.
    observed_instance.time_ns = clock_now_ns();
    vector_push(&sink->observed_instances, observed_instance);
    size_t first = sink->raws.count;
    return vector_slot(&sink->raws, first + object->counter_count - 1) + 1 - object->counter_count;
}

unsigned counter_sink_needs(const struct counter_sink *sink)
{
    return sink->collecting->names_only ? 0 : sink->needs;
}

unsigned counter_sink_instance_needs(const struct counter_sink *sink)
{
    return sink->collecting->names_only ? 0 : sink->instance_needs;
}

bool counter_sink_wants_parent(const struct counter_sink *sink, const char *parent)
{
    AUTO_FREE char *prefix = text_format("%s/", parent);
    vector_for_each (matched_request, &sink->tracker->matched_requests) {
        const char *pattern = matched_request->request->path.instance;
        if (pattern && counter_part_may_start_with(pattern, prefix))
            return true;
    }
    return sink->wants_total;
}

void counter_sink_warn(struct counter_sink *sink, const char *format, ...)
{
    AUTO_FREE char *text = text_format_variadic(format);
    collecting_warn(sink->collecting, text);
}

struct kernel_files *counter_sink_files(const struct counter_sink *sink)
{
    return sink->collecting->files;
}

static void store_value(struct slot_value *value, struct counter_raw raw)
{
    if (raw.presence == COUNTER_KNOWN && value->before.presence == COUNTER_KNOWN &&
        raw.epoch != value->before.epoch) {
        value->shift = value->before.value - raw.value;
        value->before.presence = COUNTER_UNKNOWN;
    }
    value->now = raw;
    value->now.value += value->shift;
}

static void store_values(struct tracker *tracker, struct instance_slot *slot,
                         const struct counter_raw *raws)
{
    (void)vector_slot(&slot->values, tracker->counters.count - 1);
    vector_for_each (value, &slot->values) {
        value->before = slot->continues ? value->now : (struct counter_raw){0};
        value->now = (struct counter_raw){.presence = COUNTER_ABSENT};
        if (!slot->continues)
            value->shift = 0;
    }
    for (size_t i = 0; raws && i < tracker->positions.count; i++)
        store_value(&slot->values.items[tracker->positions.items[i]], raws[i]);
    vector_push(&tracker->present, slot);
}

static void assign_slots(struct counter_sink *sink, uint64_t start_ns)
{
    struct tracker *tracker = sink->tracker;
    size_t count = sink->observed_instances.count;
    if (sink->wants_total)
        vector_push(&sink->observed_instances,
                    (struct observed_instance){
                        .instance = {.name = COUNTER_TOTAL, .identity = TOTAL_IDENTITY},
                        .time_ns = start_ns + (clock_now_ns() - start_ns) / 2,
                    });
    slots_assign(&tracker->slots, sink->observed_instances.items, sink->observed_instances.count,
                 sink->collecting->round);
    for (size_t i = 0; i < sink->observed_instances.count; i++)
        store_values(tracker, sink->observed_instances.items[i].slot,
                     i < count ? &sink->raws.items[i * tracker->positions.count] : NULL);
    if (sink->wants_total)
        tracker_sum_total(tracker, sink->observed_instances.items, sink->observed_instances.count);
}

void tracker_collect(struct tracker *tracker, struct collecting *collecting)
{
    tracker->present.count = 0;
    const struct counter_object *object = tracker->object;
    struct counter_sink sink = {.tracker = tracker, .collecting = collecting};
    bool is_asked = false;
    vector_for_each (matched_request, &tracker->matched_requests) {
        is_asked |= matched_request->counters.count > 0;
        sink.needs |= matched_request->needs;
    }
    if (!is_asked || !object || !object->counter_count)
        return;
    sink.wants_total =
        object->sums_total && object->has_instances &&
        is_wanted(tracker, &(struct counter_instance){.name = COUNTER_TOTAL}, &sink.total_needs);

    uint64_t start_ns = clock_now_ns();
    struct error *err = object->collect(object, &sink);
    if (err) {
        counter_sink_warn(&sink, "the counters of %s are missing: %s", tracker->name, err->message);
        error_destroy(err);
        sink.wants_total = false;
    }
    assign_slots(&sink, start_ns);
    vector_deinit(&sink.observed_instances);
    vector_deinit(&sink.raws);
    arena_deinit(&sink.arena);
}
