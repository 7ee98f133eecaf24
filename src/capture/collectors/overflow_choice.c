#include "capture/collectors/overflow_choice.h"

#include "base/text.h"
#include "capture/collectors/pmu_fallback.h"
#include "system/perf_access.h"

void overflow_choices_deinit(struct overflow_choices *choices)
{
    vector_for_each (choice, &choices->list)
        vector_deinit(&choice->cpus);
    vector_deinit(&choices->list);
    vector_deinit(&choices->usable);
    pmu_catalog_destroyp(&choices->catalog);
}

// Returns why the event cannot be sampled at all. Otherwise fills in its CPUs and returns NULL.
static struct error *find_cpus(struct overflow_choice *choice, const struct recording_scope *scope)
{
    const struct pmu_event *event = &choice->event;
    TRY(pmu_event_check(event, PMU_SAMPLE));
    if (event->cpu_wide_only && !scope->plan->whole_system)
        return pmu_event_refuse_thread(event);
    vector_for_each (cpu, &scope->sampled_cpus)
        if (pmu_event_encoding_on(event, *cpu))
            vector_push(&choice->cpus, *cpu);
    return choice->cpus.count
               ? NULL
               : error_failure("none of the CPUs after -C can count %s; leave -C out", event->name);
}

static struct error *narrow(struct overflow_choice *choice, const struct recording_scope *scope,
                            struct sender *sender)
{
    struct pmu_event *event = &choice->event;
    struct error *refusal = event->exclude_kernel ? NULL : perf_check_kernel_sampling();
    if (refusal) {
        event->exclude_kernel = true;
        TRY(sender_fall_back(sender, refusal, "only user time was sampled"));
    }
    if (choice->cpus.count == scope->sampled_cpus.count || !event->limit)
        return NULL;
    AUTO_FREE char *instead = text_format("%s was sampled on %zu of %zu CPUs", event->name,
                                          choice->cpus.count, scope->sampled_cpus.count);
    return sender_fall_back(
        sender,
        error_failure("%s; choose the others with -C, and keep the target on them", event->limit),
        instead);
}

static struct error *look_up(struct overflow_choices *choices, struct overflow_request request)
{
    const struct pmu_event *event;
    TRY(pmu_catalog_find(choices->catalog, request.source, &event));
    if (request.interval && event->max_interval)
        TRY(pmu_event_check_interval(event, request.interval));
    vector_push(&choices->list, {*event, pmu_event_interval(event, request.interval)});
    return NULL;
}

// The events of --pmc want counters at the same time.
static struct error *check_fit(struct overflow_choices *choices, const struct plan *plan,
                               const struct id_vector *pids)
{
    AUTO_VECTOR struct pmu_event_list all = {0};
    vector_for_each (name, &plan->pmu.counted) {
        const struct pmu_event *event;
        TRY(pmu_catalog_find_counted(choices->catalog, *name, &event));
        if (succeeds(pmu_event_check_on_events(event)))
            vector_push(&all, event);
    }
    bool takes_counters = false;
    vector_for_each (event, &choices->usable) {
        takes_counters |= (*event)->encodings.items->takes_counter;
        vector_push(&all, *event);
    }
    return takes_counters ? pmu_check_fit_on(&all, plan->whole_system ? NULL : pids) : NULL;
}

struct error *overflow_choices_init(struct overflow_choices *choices,
                                    const struct recording_scope *scope, struct sender *sender)
{
    const struct plan *plan = scope->plan;
    TRY(pmu_catalog_create(&plan->pmu.additions, &choices->catalog));
    vector_for_each (request, &plan->pmu.sampled)
        TRY(look_up(choices, *request));

    vector_for_each (choice, &choices->list) {
        struct error *refusal = find_cpus(choice, scope);
        if (!refusal) {
            TRY(narrow(choice, scope, sender));
            vector_push(&choices->usable, &choice->event);
            continue;
        }
        if (choice == vector_last(&choices->list) && !choices->usable.count &&
            !plan->pmu.counted.count && !is_worth_making_without_pmu(plan))
            return choices->list.count == 1
                       ? refusal
                       : error_context(refusal, "none of the %zu sources can be sampled",
                                       choices->list.count);
        AUTO_FREE char *instead = text_format("%s was not counted", choice->event.name);
        TRY(pmu_fall_back(plan, sender, refusal, instead));
    }

    struct error *conflict = check_fit(choices, plan, &scope->target->running_pids);
    choices->all_fit = !conflict;
    return pmu_fall_back(plan, sender, conflict, "the sources had to share counters");
}
