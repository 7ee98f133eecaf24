#include "plan/pmu/describe.h"

#include "base/text.h"
#include "plan/pmu/moments.h"
#include "pmu/fit.h"
#include "system/perf_access.h"
#include "system/processes.h"

struct row {
    const char *kind, *name;
    uint64_t interval;
    const char *unit;
    const char *status, *reason;
    const struct pmu_event *source; // Set if the event works on its own.
};

struct rows VECTOR_OF(struct row);

// Takes over `err`, which may be NULL.
static void set_gap(struct row *row, const char *status, struct error *err, struct arena *arena)
{
    if (!err)
        return;
    row->status = status;
    row->reason = arena_take_message(arena, err);
}

static struct error *check_use(const struct plan *plan, const struct pmu_event *source,
                               enum pmu_use use)
{
    if (use == PMU_COUNT)
        return pmu_event_check_on_events(source) ?: pmc_check_access();
    TRY(pmu_event_check(source, use));
    if (plan->whole_system)
        return perf_check_whole_system();
    return source->cpu_wide_only ? pmu_event_refuse_thread(source) : NULL;
}

static void examine(const struct plan *plan, struct pmu_catalog *catalog, struct row *row,
                    struct arena *arena)
{
    enum pmu_use use = text_equal(row->kind, "pmc") ? PMU_COUNT : PMU_SAMPLE;
    const struct pmu_event *source = NULL;
    set_gap(row, "unavailable",
            use == PMU_COUNT ? pmu_catalog_find_counted(catalog, row->name, &source)
                             : pmu_catalog_find(catalog, row->name, &source),
            arena);
    if (!source)
        return;
    struct error *refusal = NULL;
    if (use == PMU_SAMPLE && source->max_interval) {
        row->unit = source->unit;
        refusal = pmu_event_check_interval(source, row->interval ?: source->default_interval);
        row->interval = refusal ? row->interval : pmu_event_interval(source, row->interval);
    }
    refusal = refusal ?: check_use(plan, source, use);
    set_gap(row, "unavailable", refusal, arena);
    if (row->reason)
        return;
    row->source = source;
    if (source->limit)
        set_gap(row, "limited", error_failure("%s", source->limit), arena);
    else if (!source->exclude_kernel)
        set_gap(row, "limited", perf_check_kernel_sampling(), arena);
}

static bool samples_on_counter(const struct row *row)
{
    return row->source && text_equal(row->kind, "sample") &&
           row->source->encodings.items[0].takes_counter;
}

// As when recording: the counters go to the first sources that are read on events, and those that
// are sampled take turns if they must.
static void examine_fit(const struct plan *plan, struct rows *rows, struct arena *arena)
{
    AUTO_VECTOR struct pmu_event_list chosen = {0};
    vector_for_each (row, rows) {
        if (!row->source || !text_equal(row->kind, "pmc"))
            continue;
        vector_push(&chosen, row->source);
        struct error *conflict = pmu_check_fit_on(&chosen, NULL);
        chosen.count -= conflict != NULL;
        set_gap(row, "unavailable", conflict, arena);
    }
    vector_for_each (row, rows)
        if (samples_on_counter(row))
            vector_push(&chosen, row->source);
    AUTO_VECTOR struct id_vector named = {0};
    if (plan->process_name)
        process_list_named(plan->process_name, &named);
    const struct id_vector *pids = plan->process_name ? &named : &plan->pids;
    struct error *conflict = pmu_check_fit_on(&chosen, plan->whole_system ? NULL : pids);
    vector_for_each (row, rows)
        if (conflict && samples_on_counter(row))
            set_gap(row, "limited", error_failure("%s", conflict->message), arena);
    error_destroy(conflict);
}

static void examine_event(struct row *row, struct arena *arena)
{
    CLEANUP(pmc_moments_deinit) struct pmc_moments moments = {0};
    set_gap(row, "unavailable", pmc_check_access() ?: pmc_moments_add(&moments, row->name), arena);
}

void pmu_requests_describe(const struct plan *plan, struct answer *answer)
{
    const struct pmu_requests *requests = &plan->pmu;
    struct error *unread = pmu_requests_check_unused_files(requests);
    if (unread)
        answer_warn(answer, "%s", unread->message);
    error_destroy(unread);
    if (!pmu_requests_any(requests))
        return;
    struct arena *arena = &answer->arena;
    AUTO_VECTOR struct rows rows = {0};
    vector_for_each (request, &requests->sampled)
        vector_push(&rows, {"sample", request->source, request->interval});
    vector_for_each (name, &requests->counted)
        vector_push(&rows, {"pmc", *name});

    CLEANUP(pmu_catalog_destroyp) struct pmu_catalog *catalog = NULL;
    struct error *err = pmu_catalog_create(&requests->additions, &catalog);
    vector_for_each (row, &rows) {
        if (err)
            set_gap(row, "unavailable", error_failure("%s", err->message), arena);
        else
            examine(plan, catalog, row, arena);
    }
    error_destroy(err);
    examine_fit(plan, &rows, arena);

    size_t source_count = rows.count;
    vector_for_each (event, &requests->counted_on)
        vector_push(&rows, {"pmc-event", *event});
    if (requests->counted.count && !requests->counted_on.count)
        vector_push(&rows, {"pmc-event", "cswitch"});
    for (size_t i = source_count; i < rows.count; i++)
        examine_event(&rows.items[i], arena);
    vector_for_each (row, &rows)
        plan_put_row(answer->main_table, (struct plan_row){row->kind, row->name, row->interval,
                                                           row->unit, row->status, row->reason});
}
