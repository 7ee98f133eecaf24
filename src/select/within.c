#include "select/within.h"

#include "base/text.h"
#include "select/instances.h"
#include "select/probe_passes.h"
#include "select/selection.h"

// The totals of the instances that one condition names.
struct tally {
    uint64_t named, kept, longest_ns;
    uint64_t unstopped; // Kept activities that never stopped.
    uint64_t passes;    // Probe passes that meet the condition anywhere in the trace.
};

struct search {
    struct within *within;
    const struct selection *selection;
    VECTOR(struct tally) tallies; // By condition.
};

static void consider(void *context, const struct instance *instance)
{
    struct search *search = context;
    const struct selection *selection = search->selection;
    struct within *within = search->within;
    uint32_t tid = selection->model->threads.items[instance->thread].tid;
    uint64_t duration_ns = instance->duration_ns;
    bool is_in_sight = instance_is_in_sight(instance, selection);
    bool is_kept = false;
    for (uint64_t named = instance->named; named; named &= named - 1) {
        unsigned index = (unsigned)__builtin_ctzll(named);
        struct tally *tally = &search->tallies.items[index];
        bool holds = duration_condition_holds(&selection->filter->within.items[index], duration_ns);
        tally->passes += instance->kind == INSTANCE_PASS && holds;
        if (!is_in_sight)
            continue;
        tally->named++;
        tally->kept += holds;
        tally->unstopped += instance->kind == INSTANCE_UNSTOPPED && holds;
        tally->longest_ns = maximum(tally->longest_ns, duration_ns);
        is_kept |= holds;
    }
    within->named += is_in_sight;
    within->kept += is_kept;
    if (!is_kept)
        return;
    uint32_t number = id_map_number(&within->thread_numbers, tid, 0);
    time_ranges_add(vector_slot(&within->threads, number - 1), instance->range);
    time_ranges_add(&within->any_thread, instance->range);
}

bool within_keeps(const struct selection *selection, const struct instance *instance)
{
    for (uint64_t named = instance->named; named; named &= named - 1)
        if (duration_condition_holds(&selection->filter->within.items[__builtin_ctzll(named)],
                                     instance->duration_ns))
            return true;
    return false;
}

static void remark_on(struct model *model, const struct duration_condition *condition,
                      const char *text, const struct tally *tally)
{
    if (!tally->named)
        model_remark(model, "no '%s' is in the threads and times that the filters keep",
                     condition->name);
    else if (!tally->kept)
        model_remark(model, "none of %s meets '%s'; the longest took %s",
                     format_count(tally->named).text, text,
                     format_nanoseconds((double)tally->longest_ns).text);
    if (tally->unstopped)
        model_remark(model,
                     "'%s' keeps %s start%s without a stop, until the thread ends or loses events; "
                     "kerntide events --activities lists such starts",
                     text, format_count(tally->unstopped).text, plural(tally->unstopped));
    remark_on_missing_passes(model, condition, tally->passes);
}

struct error *within_init(struct within *within, const struct selection *selection,
                          struct model *model)
{
    const struct filter *filter = selection->filter;
    *within = (struct within){0};
    if (model->is_live)
        return error_usage("--within must know how long each activity takes, which a running "
                           "session has yet to show; use it on a trace from kerntide save");
    if (filter->within.count > MAX_INSTANCE_CONDITIONS)
        return error_usage("--within is given more than %d times; use a pattern",
                           MAX_INSTANCE_CONDITIONS);
    vector_for_each (condition, &filter->within)
        TRY(instances_check_name(model, condition));
    struct search search = {within, selection};
    vector_slot(&search.tallies, filter->within.count - 1);
    instances_visit(model, filter->within.items, filter->within.count, consider, &search);
    vector_for_each (ranges, &within->threads)
        time_ranges_put_in_order(ranges);
    time_ranges_put_in_order(&within->any_thread);
    for (size_t i = 0; i < filter->within.count; i++)
        remark_on(model, &filter->within.items[i], filter->within_texts.items[i],
                  &search.tallies.items[i]);
    vector_deinit(&search.tallies);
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
