#include "capture/sources/overflow_choice.h"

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
    const struct pmu_source *source = &choice->source;
    TRY(pmu_source_check(source, PMU_SAMPLE));
    if (source->cpu_wide_only && !capture->plan->whole_system)
        return pmu_source_refuse_thread(source);
    vector_for_each (cpu, &capture->sampled_cpus)
        if (pmu_source_encoding_on(source, *cpu))
            vector_push(&choice->cpus, *cpu);
    return choice->cpus.count
               ? NULL
               : error_failure("none of the CPUs after -C can count %s; leave -C out",
                               source->name);
}

static struct error *narrow(struct overflow_choice *choice, struct capture *capture)
{
    struct pmu_source *source = &choice->source;
    struct error *refusal = source->exclude_kernel ? NULL : perf_check_kernel_sampling();
    if (refusal) {
        source->exclude_kernel = true;
        TRY(capture_fall_back(capture, refusal, "only user time was sampled"));
    }
    if (choice->cpus.count == capture->sampled_cpus.count || !source->limit)
        return NULL;
    AUTO_FREE char *instead = text_format("%s was sampled on %zu of %zu CPUs", source->name,
                                          choice->cpus.count, capture->sampled_cpus.count);
    return capture_fall_back(
        capture,
        error_failure("%s; choose the others with -C, and keep the target on them", source->limit),
        instead);
}

static struct error *look_up(struct overflow_choices *choices, struct overflow_request request)
{
    const struct pmu_source *source;
    TRY(pmu_catalog_find(choices->catalog, request.source, &source));
    if (request.interval && source->max_interval)
        TRY(pmu_source_check_interval(source, request.interval));
    vector_push(&choices->list, {*source, pmu_source_interval(source, request.interval)});
    return NULL;
}

// The sources of --pmc want counters at the same time.
static struct error *check_fit(struct overflow_choices *choices, const struct plan *plan,
                               const struct id_vector *pids)
{
    AUTO_VECTOR struct pmu_source_list all = {0};
    vector_for_each (name, &plan->pmu.counted) {
        const struct pmu_source *source;
        TRY(pmu_catalog_find_counted(choices->catalog, *name, &source));
        struct error *refusal = pmu_source_check_on_events(source);
        if (!refusal)
            vector_push(&all, source);
        error_destroy(refusal);
    }
    bool takes_counters = false;
    vector_for_each (source, &choices->usable) {
        takes_counters |= (*source)->encodings.items->takes_counter;
        vector_push(&all, *source);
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
            vector_push(&choices->usable, &choice->source);
            continue;
        }
        if (choice == vector_last(&choices->list) && !choices->usable.count &&
            !plan->pmu.counted.count && !capture_records_without_pmu(capture))
            return choices->list.count == 1
                       ? refusal
                       : error_context(refusal, "none of the %zu sources can be sampled",
                                       choices->list.count);
        AUTO_FREE char *instead = text_format("%s was not counted", choice->source.name);
        TRY(capture_counter_fall_back(capture, refusal, instead));
    }

    struct error *conflict = check_fit(choices, plan, &capture->target->running_pids);
    choices->all_fit = !conflict;
    return conflict
               ? capture_counter_fall_back(capture, conflict, "the sources had to share counters")
               : NULL;
}
