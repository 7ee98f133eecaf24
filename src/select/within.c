#include "select/within.h"

#include "base/suggest.h"
#include "base/text.h"
#include "model/event_feed.h"
#include "select/probe_passes.h"
#include "select/selection.h"

#define MAX_WITHIN_CONDITIONS 64

// What one condition has met.
struct findings {
    uint64_t named, kept, longest_ns;
    uint64_t unstopped; // Of those that are kept.
    uint64_t passes;    // Of probes, that meet it anywhere in the trace.
};

struct sought_type {
    uint64_t named; // A bit for each condition that names it.
    bool is_pass, has_overhead;
};

enum stretch_kind {
    STRETCH_WHOLE,
    STRETCH_PASS,
    STRETCH_UNSTOPPED,
};

struct search {
    struct within *within;
    const struct selection *selection;
    VECTOR(struct findings) findings; // By condition.
};

static bool can_last(const struct event_type *type)
{
    return type->name && (type->opcode || event_type_duration_field(type) >= 0);
}

static bool names_type(const struct duration_condition *condition, const struct event_type *type)
{
    return can_last(type) && duration_condition_names(condition, type->provider, type->name);
}

static struct error *check_name(struct model *model, const struct duration_condition *condition)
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

// `named` has a bit for each condition that names it.
static void consider(struct search *search, uint64_t named, uint32_t thread,
                     struct time_range range, uint64_t duration_ns, enum stretch_kind kind)
{
    const struct selection *selection = search->selection;
    struct within *within = search->within;
    uint32_t tid = selection->model->threads.items[thread].tid;
    bool is_in_sight = tid && selection_has_thread(selection, thread) &&
                       range.last_ns >= selection->from_ns && range.first_ns < selection->to_ns;
    bool is_kept = false;
    for (; named; named &= named - 1) {
        unsigned index = (unsigned)__builtin_ctzll(named);
        struct findings *findings = &search->findings.items[index];
        bool holds = duration_condition_holds(&selection->filter->within.items[index], duration_ns);
        findings->passes += kind == STRETCH_PASS && holds;
        if (!is_in_sight)
            continue;
        findings->named++;
        findings->kept += holds;
        findings->unstopped += kind == STRETCH_UNSTOPPED && holds;
        findings->longest_ns = maximum(findings->longest_ns, duration_ns);
        is_kept |= holds;
    }
    within->named += is_in_sight;
    within->kept += is_kept;
    if (!is_kept)
        return;
    uint32_t number = id_map_number(&within->thread_numbers, tid, 0);
    time_ranges_add(vector_slot(&within->threads, number - 1), range);
    time_ranges_add(&within->any_thread, range);
}

static uint64_t conditions_naming(const struct filter *filter, const char *provider,
                                  const char *name)
{
    uint64_t named = 0;
    for (size_t i = 0; i < filter->within.count; i++)
        named |= (uint64_t)duration_condition_names(&filter->within.items[i], provider, name) << i;
    return named;
}

// Its stop may be among the events that its thread lost, so it is known to last only until then.
static void consider_unstopped(struct search *search, const struct activity_pairing *pairing)
{
    const struct model *model = search->selection->model;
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
        vector_push(&kinds,
                    conditions_naming(search->selection->filter, kind->provider, kind->name));
    vector_for_each (open, &pairing->slots) {
        if (!open->is_open || !*vector_slot(&kinds, open->start.kind))
            continue;
        uint64_t start_ns = open->start.time_ns;
        uint64_t end_ns = model->threads.items[open->start.thread].end_ns ?: model->duration_ns;
        const struct time_ranges *lost = vector_slot(&losses, open->start.thread);
        size_t next = time_ranges_find(lost, start_ns);
        end_ns = maximum(next < lost->count ? lost->items[next].first_ns : end_ns, start_ns);
        consider(search, kinds.items[open->start.kind], open->start.thread,
                 (struct time_range){start_ns, end_ns}, end_ns - start_ns, STRETCH_UNSTOPPED);
    }
    vector_for_each (ranges, &losses)
        vector_deinit(ranges);
}

static void search_events(struct search *search)
{
    const struct model *model = search->selection->model;
    const struct filter *filter = search->selection->filter;
    AUTO_VECTOR VECTOR(struct sought_type) types = {0};
    bool names_activities = false;
    vector_for_each (type, &model->event_types.by_id) {
        uint64_t named = can_last(type) ? conditions_naming(filter, type->provider, type->name) : 0;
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
        uint64_t span_ns =
            duration_ns + (types.items[event->type_id].has_overhead ? event->values[2].number : 0);
        // One that began before the trace did is judged by its whole length all the same.
        consider(search, types.items[event->type_id].named,
                 event->type->opcode ? feed.start->thread : event->context.thread,
                 (struct time_range){time_ns - minimum(span_ns, time_ns), time_ns}, duration_ns,
                 types.items[event->type_id].is_pass ? STRETCH_PASS : STRETCH_WHOLE);
    }
    consider_unstopped(search, &feed.pairing);
}

static void remark_on(struct model *model, const struct duration_condition *condition,
                      const char *text, const struct findings *findings)
{
    if (!findings->named)
        model_remark(model, "no '%s' is in the threads and times that the filters keep",
                     condition->name);
    else if (!findings->kept)
        model_remark(model, "none of %s meets '%s'; the longest took %s",
                     format_count(findings->named).text, text,
                     format_nanoseconds((double)findings->longest_ns).text);
    if (findings->unstopped)
        model_remark(model,
                     "'%s' keeps %s start%s without a stop, until the thread ends or loses events; "
                     "kerntide events --activities lists such starts",
                     text, format_count(findings->unstopped).text, plural(findings->unstopped));
    remark_on_missing_passes(model, condition, findings->passes);
}

struct error *within_init(struct within *within, const struct selection *selection,
                          struct model *model)
{
    const struct filter *filter = selection->filter;
    *within = (struct within){0};
    if (model->is_live)
        return error_usage("--within must know how long each activity takes, which a running "
                           "session has yet to show; use it on a trace from kerntide save");
    if (filter->within.count > MAX_WITHIN_CONDITIONS)
        return error_usage("--within is given more than %d times; use a pattern",
                           MAX_WITHIN_CONDITIONS);
    vector_for_each (condition, &filter->within)
        TRY(check_name(model, condition));
    struct search search = {within, selection};
    vector_slot(&search.findings, filter->within.count - 1);
    search_events(&search);
    vector_for_each (ranges, &within->threads)
        time_ranges_put_in_order(ranges);
    time_ranges_put_in_order(&within->any_thread);
    for (size_t i = 0; i < filter->within.count; i++)
        remark_on(model, &filter->within.items[i], filter->within_texts.items[i],
                  &search.findings.items[i]);
    vector_deinit(&search.findings);
    return NULL;
}

void within_deinit(struct within *within)
{
    vector_for_each (ranges, &within->threads)
        vector_deinit(ranges);
    vector_deinit(&within->threads);
    vector_deinit(&within->any_thread);
    id_map_deinit(&within->thread_numbers);
}
