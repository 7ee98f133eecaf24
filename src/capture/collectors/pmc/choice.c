#include "capture/collectors/pmc/choice.h"

#include "base/text.h"
#include "plan/pmu/moments.h"

void pmc_choice_deinit(struct pmc_choice *choice)
{
    vector_deinit(&choice->named);
    vector_deinit(&choice->usable);
    pmu_catalog_destroyp(&choice->catalog);
}

bool pmc_choice_is_usable(const struct pmc_choice *choice, const struct pmu_event *event)
{
    vector_for_each (usable, &choice->usable)
        if (*usable == event)
            return true;
    return false;
}

// The events of -e have been opened by now.
static bool records_more(const struct capture *capture)
{
    vector_for_each (source, &capture->sample_sources)
        if (!(source->flags & SOURCE_NOT_COUNTED))
            return true;
    return capture_records_without_pmu(capture);
}

static struct error *leave_out(struct capture *capture, const struct pmu_event *event,
                               struct error *refusal)
{
    AUTO_FREE char *instead = text_format("%s was not counted", event->name);
    return capture_counter_fall_back(capture, refusal, instead);
}

static struct error *keep_those_that_work(struct pmc_choice *choice, struct capture *capture)
{
    vector_for_each (event, &choice->named) {
        struct error *refusal = pmu_event_check_on_events(*event);
        if (!refusal)
            vector_push(&choice->usable, *event);
        else if (event == vector_last(&choice->named) && !choice->usable.count &&
                 !records_more(capture))
            return choice->named.count == 1
                       ? refusal
                       : error_context(refusal, "none of the %zu sources can be counted",
                                       choice->named.count);
        else
            TRY(leave_out(capture, *event, refusal));
    }
    return NULL;
}

static struct error *note_clocks_of_one_mode(struct pmc_choice *choice, struct capture *capture)
{
    vector_for_each (event, &choice->usable) {
        if (!pmu_event_is_clock_of_one_mode(*event))
            continue;
        AUTO_FREE char *instead = text_format("%s was counted in both modes", (*event)->name);
        TRY(capture_counter_fall_back(
            capture,
            error_failure("a clock cannot count one mode; leave out the modifier of %s",
                          (*event)->name),
            instead));
    }
    return NULL;
}

// Taking turns would make every count an estimate, so those that are named first have the counters.
static struct error *keep_those_that_fit(struct pmc_choice *choice, struct capture *capture)
{
    struct error *conflict = pmu_check_fit_on(&choice->usable, NULL);
    if (!conflict || plan_requires_counters(capture->plan))
        return conflict ? capture_counter_fall_back(capture, conflict, "") : NULL;
    error_destroy(conflict);
    AUTO_VECTOR struct pmu_event_list candidates = choice->usable;
    choice->usable = (struct pmu_event_list){0};
    vector_for_each (event, &candidates) {
        vector_push(&choice->usable, *event);
        conflict = pmu_check_fit_on(&choice->usable, NULL);
        if (conflict) {
            choice->usable.count--;
            TRY(leave_out(capture, *event, conflict));
        }
    }
    return NULL;
}

struct error *pmc_choice_init(struct pmc_choice *choice, struct capture *capture)
{
    const struct pmu_requests *requests = &capture->plan->pmu;
    if (requests->counted.count > MAX_PMC_SOURCES)
        return error_usage("--pmc reads up to %d sources, and these are %zu; leave some out",
                           MAX_PMC_SOURCES, requests->counted.count);
    TRY(pmu_catalog_create(&requests->additions, &choice->catalog));
    vector_for_each (name, &requests->counted) {
        const struct pmu_event *event;
        TRY(pmu_catalog_find_counted(choice->catalog, *name, &event));
        vector_push(&choice->named, event);
    }
    struct error *refusal = pmc_check_access();
    if (refusal)
        return records_more(capture) ? capture_counter_fall_back(capture, refusal, PMC_NOT_READ)
                                     : refusal;
    choice->is_allowed = true;
    TRY(keep_those_that_work(choice, capture));
    TRY(note_clocks_of_one_mode(choice, capture));
    return keep_those_that_fit(choice, capture);
}
