#include "capture/collectors/overflow_choice.h"

#include "base/text.h"
#include "system/perf_access.h"

void overflow_choices_deinit(struct overflow_choices *choices)
{
    vector_for_each (choice, &choices->list)
        vector_deinit(&choice->cpus);
    vector_deinit(&choices->list);
    vector_deinit(&choices->usable);
    pmu_catalog_destroyp(&choices->catalog);
}

// Why it cannot be sampled at all, or else NULL, with its CPUs filled in.
static struct error *find_cpus(struct overflow_choice *choice, const struct capture *capture)
{
    const struct pmu_event *event = &choice->event;
    TRY(pmu_event_check(event, PMU_SAMPLE));
    if (event->cpu_wide_only && !capture->plan->whole_system)
        return pmu_event_refuse_thread(event);
    vector_for_each (cpu, &capture->sampled_cpus)
        if (pmu_event_encoding_on(event, *cpu))
            vector_push(&choice->cpus, *cpu);
    return choice->cpus.count
               ? NULL
               : error_failure("none of the CPUs after -C can count %s; leave -C out", event->name);
}

static struct error *narrow(struct overflow_choice *choice, struct capture *capture)
{
    struct pmu_event *event = &choice->event;
    struct error *refusal = event->exclude_kernel ? NULL : perf_check_kernel_sampling();
    if (refusal) {
        event->exclude_kernel = true;
        TRY(capture_fall_back(capture, refusal, "only user time was sampled"));
    }
    if (choice->cpus.count == capture->sampled_cpus.count || !event->limit)
        return NULL;
    AUTO_FREE char *instead = text_format("%s was sampled on %zu of %zu CPUs", event->name,
                                          choice->cpus.count, capture->sampled_cpus.count);
    return capture_fall_back(
        capture,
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
        struct error *refusal = pmu_event_check_on_events(event);
        if (!refusal)
            vector_push(&all, event);
        error_destroy(refusal);
    }
    bool takes_counters = false;
    vector_for_each (event, &choices->usable) {
        takes_counters |= (*event)->encodings.items->takes_counter;
        vector_push(&all, *event);
    }
    return takes_counters ? pmu_check_fit_on(&all, plan->whole_system ? NULL : pids) : NULL;
}

struct error *overflow_choices_init(struct overflow_choices *choices, struct capture *capture)
{
    const struct plan *plan = capture->plan;
    TRY(pmu_catalog_create(&plan->pmu.additions, &choices->catalog));
    vector_for_each (request, &plan->pmu.sampled)
        TRY(look_up(choices, *request));

    vector_for_each (choice, &choices->list) {
        struct error *refusal = find_cpus(choice, capture);
        if (!refusal) {
            TRY(narrow(choice, capture));
            vector_push(&choices->usable, &choice->event);
            continue;
        }
        if (choice == vector_last(&choices->list) && !choices->usable.count &&
            !plan->pmu.counted.count && !capture_records_without_pmu(capture))
            return choices->list.count == 1
                       ? refusal
                       : error_context(refusal, "none of the %zu sources can be sampled",
                                       choices->list.count);
        AUTO_FREE char *instead = text_format("%s was not counted", choice->event.name);
        TRY(capture_counter_fall_back(capture, refusal, instead));
    }

    struct error *conflict = check_fit(choices, plan, &capture->target->running_pids);
    choices->all_fit = !conflict;
    return conflict
               ? capture_counter_fall_back(capture, conflict, "the sources had to share counters")
               : NULL;
}
