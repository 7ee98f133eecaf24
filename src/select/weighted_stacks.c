#include "select/weighted_stacks.h"

#include "base/suggest.h"
#include "base/text.h"
#include "model/load.h"
#include "model/recorder.h"
#include "model/sample_columns.h"
#include "model/wait_place.h"
#include "select/events.h"
#include "select/lookup.h"
#include "select/spans.h"

#define ONLY_SOURCE 1

static void add_row(struct model_samples *rows, const struct event_context *where, uint64_t weight)
{
    samples_resize(rows, rows->count + 1);
    samples_set(rows, rows->count - 1,
                (struct trace_sample){where->time_ns, ONLY_SOURCE, weight, where->thread,
                                      where->cpu, MODE_USER, where->stack,
                                      where->stack ? where->ending : STACK_COMPLETE});
}

static struct error *find_waits(struct model *model, const struct selection *selection,
                                struct model_samples *rows)
{
    model_load(model, MODEL_SWITCHES);
    if (!timeline_has_switches(model))
        return error_failure(
            "the trace holds no context switches, so it has no blocked time; %s",
            advice_by_recorder(model, "record with: kerntide record --profile waits -- COMMAND",
                               "record with: " RECORD_CPU_ON_WINDOWS));
    CLEANUP(string_pool_deinit) struct string_pool texts = {0};
    CLEANUP(selected_spans_deinit) struct selected_spans spans;
    selected_spans_init(&spans, selection, &texts);
    bool has_stacks = false;
    for (const struct span *span; (span = selected_spans_next(&spans));) {
        if (span->activity != ACTIVITY_BLOCKED)
            continue;
        add_row(rows,
                &(struct event_context){span->start_ns, span->thread, span->cpu, span->stack,
                                        span->ending},
                span->end_ns - span->start_ns);
        has_stacks |= span->stack != 0;
    }
    if (rows->count && !has_stacks)
        model_remark(model, "these waits have no stacks; %s",
                     advice_by_recorder(model,
                                        "as root, sudo kerntide record --profile waits adds them",
                                        "record with: " RECORD_CPU_ON_WINDOWS));
    if (!timeline_has_wakeups(model))
        model_remark(model, "the trace has no wake-ups, so the wait for a CPU after one counts as "
                            "blocked");
    return NULL;
}

static struct error *explain_unknown(const struct model *model, const char *typed)
{
    CLEANUP(arena_deinit) struct arena arena = {0};
    AUTO_VECTOR struct text_vector names = {0};
    for (size_t id = 1; id < model->sources.count; id++)
        vector_push(&names, model->sources.items[id].name);
    vector_push(&names, BLOCKED_SOURCE);
    vector_for_each (type, &model->event_types.by_id)
        if (type->name)
            vector_push(&names, strchr(typed, ':')
                                    ? arena_format(&arena, "%s:%s", type->provider, type->name)
                                    : type->name);
    return lookup_failure("source", typed, &names);
}

// Sets `*ret_name` to the events' full name, if they have only one.
static struct error *find_events(struct model *model, const struct selection *selection,
                                 const char *typed, struct model_samples *rows,
                                 const char **ret_name)
{
    const char *name = NULL;
    vector_for_each (type, &model->event_types.by_id) {
        if (!type->name || !event_type_matches(typed, type))
            continue;
        AUTO_FREE char *full = text_format("%s:%s", type->provider, type->name);
        name = string_pool_intern(&model->names, !name || text_equal(name, full) ? full : typed);
    }
    if (!name)
        return explain_unknown(model, typed);
    *ret_name = name;

    struct event_filter named = {.events = {&typed, 1}};
    // A row's mode is that of the code that it is charged to, and not that of its event.
    struct filter filter = *selection->filter;
    struct selection in_any_mode = *selection;
    filter.modes = 0;
    in_any_mode.filter = &filter;
    CLEANUP(selected_events_deinit) struct selected_events events;
    selected_events_init(&events, &in_any_mode, &named, 0);
    bool has_stacks = false;
    for (const struct stream_event *event; (event = selected_events_next_event(&events));) {
        add_row(rows, &event->context, 1);
        has_stacks |= event->context.stack != 0;
    }
    if (rows->count && !has_stacks)
        model_remark(model, "these events have no stacks; record them with --stacks");
    return NULL;
}

// The innermost frame of every wait is the scheduler's, so a row is charged to the code that asked.
static void charge_askers(struct model *model, bool are_waits)
{
    struct model_samples *rows = &model->samples;
    CLEANUP(id_map_deinit) struct id_map frames = {0};
    for (size_t i = 0; i < rows->count; i++) {
        uint32_t *frame = id_map_slot(&frames, rows->stack[i], 0);
        *frame = *frame ?: 1 + find_asking_frame(model, rows->stack[i], are_waits);
        rows->frame[i] = *frame - 1;
        if (model->modules.items[model_sample_frame(model, i)->module].kind == MODULE_KERNEL)
            rows->mode[i] = MODE_KERNEL;
    }
}

// The trace's facts about its sampling do not apply to the rows that replace its samples.
static void forget_sampling(struct model *model)
{
    model->has_usage = false;
    model->end.unwritten_samples = 0;
    size_t kept = 0;
    vector_for_each (incident, &model->incidents)
        if (incident->kind != INCIDENT_RING_FULL && incident->kind != INCIDENT_QUEUE_FULL &&
            incident->kind != INCIDENT_THROTTLED && incident->kind != INCIDENT_SKIPPED)
            model->incidents.items[kept++] = *incident;
    model->incidents.count = kept;
}

struct error *find_weighted_stacks(struct model *model, const struct selection *selection,
                                   const char *name, struct model_source *ret_source,
                                   struct model_samples *ret)
{
    if (strcasecmp(name, BLOCKED_SOURCE) == 0) {
        *ret_source =
            (struct model_source){BLOCKED_SOURCE, "ns", .is_timer = true, .kind = KIND_WAITS};
        return find_waits(model, selection, ret);
    }
    *ret_source = (struct model_source){NULL, "events", 1, .kind = KIND_EVENTS};
    return find_events(model, selection, name, ret, &ret_source->name);
}

struct error *replace_samples(struct model *model, const struct selection *selection,
                              const char *name)
{
    struct model_source source;
    struct model_samples rows = {0};
    TRY(find_weighted_stacks(model, selection, name, &source, &rows));
    samples_deinit(&model->samples);
    model->samples = rows;
    model->sources.count = ONLY_SOURCE;
    model->sources.items[0].rows = 0;
    vector_push(&model->sources, source);
    model_digest_samples(model);
    charge_askers(model, source.kind == KIND_WAITS);
    forget_sampling(model);
    return NULL;
}

struct error *restore_replaced_samples(struct model *model, const struct selection *selection)
{
    bool are_waits = model->extract.source_kind == KIND_WAITS;
    if (selection->source != ONLY_SOURCE)
        return NULL;
    // The stored waits would be kept or dropped whole, and not cut to the new times.
    if (are_waits && filter_narrows(selection->filter) & (NARROWS_TIME | NARROWS_WITHIN))
        return replace_samples(model, selection, BLOCKED_SOURCE);
    model->sources.items[ONLY_SOURCE].kind = are_waits ? KIND_WAITS : KIND_EVENTS;
    charge_askers(model, are_waits);
    return NULL;
}
