#include "select/instances.h"

#include "base/suggest.h"
#include "base/text.h"
#include "model/event_feed.h"
#include "select/probe_passes.h"
#include "select/selection.h"

struct sought_type {
    uint64_t named; // A bit for each condition that names it.
    bool is_pass, has_overhead;
};

struct search {
    const struct model *model;
    const struct duration_condition *conditions;
    size_t count;
    instance_visitor *visit;
    void *context;
};

static bool can_last(const struct event_type *type)
{
    return type->name && (type->opcode || event_type_duration_field(type) >= 0);
}

static bool names_type(const struct duration_condition *condition, const struct event_type *type)
{
    return can_last(type) && duration_condition_names(condition, type->provider, type->name);
}

struct error *instances_check_name(struct model *model, const struct duration_condition *condition)
{
    CLEANUP(string_pool_deinit) struct string_pool names = {0};
    bool is_instant = false;
    vector_for_each (type, &model->event_types.by_id) {
        if (names_type(condition, type))
            return NULL;
        if (can_last(type))
            string_pool_id(&names, type->name);
        else if (type->name)
            is_instant |= duration_condition_names(condition, type->provider, type->name);
    }
    if (is_instant)
        return error_failure("'%s' is an event without a duration, so nothing is within it; name "
                             "an activity or a probe",
                             condition->name);
    model_load(model, MODEL_OTHER_ROWS);
    vector_for_each (row, &model->probes)
        if (duration_condition_names(condition, PROBE_PROVIDER, row->name))
            return error_failure("the trace has the totals of probe %s, but not the time of each "
                                 "pass; record with --probe-events all",
                                 row->name);
    struct error *err = error_failure(
        "no activity, probe or timed event named '%s' is in this trace", condition->name);
    AUTO_FREE char *near = suggest_names(condition->name, &names.texts);
    return near ? error_advice(err, "did you mean %s?", near)
                : error_advice(err, "kerntide events --summary shows what it has");
}

static uint64_t conditions_naming(const struct search *search, const char *provider,
                                  const char *name)
{
    uint64_t named = 0;
    for (size_t i = 0; i < search->count; i++)
        named |= (uint64_t)duration_condition_names(&search->conditions[i], provider, name) << i;
    return named;
}

// An activity's stop may be among the events that its thread lost, so the activity is known to last
// only until that loss.
static void visit_unstopped(const struct search *search, const struct activity_pairing *pairing)
{
    const struct model *model = search->model;
    AUTO_VECTOR VECTOR(struct time_ranges) losses = {0}; // By thread.
    vector_for_each (loss, &model->incidents)
        if (incident_loses_events(loss->kind) && loss->kind != INCIDENT_KERNEL_EVENTS_LOST &&
            loss->thread < model->threads.count)
            time_ranges_add(vector_slot(&losses, (size_t)loss->thread),
                            (struct time_range){loss->time_ns, loss->time_ns + loss->span_ns});
    vector_for_each (ranges, &losses)
        time_ranges_put_in_order(ranges);
    AUTO_VECTOR VECTOR(uint64_t) kinds = {0};
    vector_for_each (kind, &pairing->kinds)
        vector_push(&kinds, conditions_naming(search, kind->provider, kind->name));
    vector_for_each (open, &pairing->slots) {
        if (!open->is_open || !*vector_slot(&kinds, open->start.kind))
            continue;
        uint64_t start_ns = open->start.time_ns;
        uint64_t end_ns = model->threads.items[open->start.thread].end_ns ?: model->duration_ns;
        const struct time_ranges *lost = vector_slot(&losses, open->start.thread);
        size_t next = time_ranges_find(lost, start_ns);
        end_ns = maximum(next < lost->count ? lost->items[next].first_ns : end_ns, start_ns);
        const struct activity_end *start = &open->start;
        search->visit(search->context, &(struct instance){INSTANCE_UNSTOPPED,
                                                          pairing->kinds.items[start->kind].name,
                                                          kinds.items[start->kind],
                                                          start->id,
                                                          start->thread,
                                                          start->thread,
                                                          {start_ns, end_ns},
                                                          end_ns - start_ns});
    }
    vector_for_each (ranges, &losses)
        vector_deinit(ranges);
}

void instances_visit(const struct model *model, const struct duration_condition *conditions,
                     size_t count, instance_visitor *visit, void *context)
{
    const struct search search = {model, conditions, count, visit, context};
    AUTO_VECTOR VECTOR(struct sought_type) types = {0};
    bool names_activities = false;
    vector_for_each (type, &model->event_types.by_id) {
        uint64_t named =
            can_last(type) ? conditions_naming(&search, type->provider, type->name) : 0;
        bool is_pass = named && event_type_is_pass(type);
        vector_push(&types, {named, is_pass,
                             is_pass && event_type_find_field(type, PASS_OVERHEAD_FIELD) == 2});
        names_activities |= named && type->opcode;
    }
    CLEANUP(event_feed_deinit) struct event_feed feed;
    event_feed_init(&feed, model, names_activities);
    for (enum feed_step step; (step = event_feed_next(&feed)) != FEED_END;) {
        const struct stream_event *event = feed.event;
        uint64_t duration_ns;
        if (step != FEED_EVENT || !vector_slot(&types, event->type_id)->named ||
            !event_feed_duration(&feed, &duration_ns))
            continue;
        uint64_t time_ns = event->context.time_ns;
        const struct sought_type *type = &types.items[event->type_id];
        uint64_t span_ns = duration_ns + (type->has_overhead ? event->values[2].number : 0);
        struct instance instance = {type->is_pass ? INSTANCE_PASS : INSTANCE_EVENT,
                                    event->type->name,
                                    type->named,
                                    .thread = event->context.thread,
                                    event->context.thread,
                                    {time_ns - minimum(span_ns, time_ns), time_ns},
                                    duration_ns};
        if (event->type->opcode) {
            instance.kind = INSTANCE_ACTIVITY;
            instance.id = feed.start->id;
            instance.thread = feed.start->thread;
        }
        visit(context, &instance);
    }
    visit_unstopped(&search, &feed.pairing);
}

bool instance_is_in_sight(const struct instance *instance, const struct selection *selection)
{
    return selection->model->threads.items[instance->thread].tid &&
           selection_has_thread(selection, instance->thread) &&
           instance->range.last_ns >= selection->from_ns &&
           instance->range.first_ns < selection->to_ns;
}
