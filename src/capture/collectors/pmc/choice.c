#include "capture/collectors/pmc/choice.h"

#include "base/text.h"
#include "capture/collectors/pmu_fallback.h"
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

static struct error *leave_out(struct pmc_choice *choice, const struct pmu_event *event,
                               struct error *refusal)
{
    AUTO_FREE char *instead = text_format("%s was not counted", event->name);
    return pmu_fall_back(choice->plan, choice->sender, refusal, instead);
}

static struct error *keep_those_that_work(struct pmc_choice *choice, bool records_more)
{
    vector_for_each (event, &choice->named) {
        struct error *refusal = pmu_event_check_on_events(*event);
        if (!refusal)
            vector_push(&choice->usable, *event);
        else if (event == vector_last(&choice->named) && !choice->usable.count && !records_more)
            return choice->named.count == 1
                       ? refusal
                       : error_context(refusal, "none of the %zu sources can be counted",
                                       choice->named.count);
        else
            TRY(leave_out(choice, *event, refusal));
    }
    return NULL;
}

static struct error *note_clocks_of_one_mode(struct pmc_choice *choice)
{
    vector_for_each (event, &choice->usable) {
        if (!pmu_event_is_clock_of_one_mode(*event))
            continue;
        AUTO_FREE char *instead = text_format("%s was counted in both modes", (*event)->name);
        TRY(pmu_fall_back(
            choice->plan, choice->sender,
            error_failure("a clock cannot count one mode; leave out the modifier of %s",
                          (*event)->name),
            instead));
    }
    return NULL;
}

// Multiplexing would make every count an estimate, so the events that are named first get the
// counters.
static struct error *keep_those_that_fit(struct pmc_choice *choice)
{
    struct error *conflict = pmu_check_fit_on(&choice->usable, NULL);
    if (!conflict || plan_requires_counters(choice->plan))
        return pmu_fall_back(choice->plan, choice->sender, conflict, "");
    error_destroy(conflict);
    AUTO_VECTOR struct pmu_event_list candidates = choice->usable;
    choice->usable = (struct pmu_event_list){0};
    vector_for_each (event, &candidates) {
        vector_push(&choice->usable, *event);
        conflict = pmu_check_fit_on(&choice->usable, NULL);
        if (conflict) {
            choice->usable.count--;
            TRY(leave_out(choice, *event, conflict));
        }
    }
    return NULL;
}

struct error *pmc_choice_init(struct pmc_choice *choice, const struct plan *plan,
                              struct sender *sender, bool records_more)
{
    *choice = (struct pmc_choice){plan, sender};
    const struct pmu_requests *requests = &choice->plan->pmu;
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
        return records_more ? pmu_fall_back(choice->plan, choice->sender, refusal, PMC_NOT_READ)
                            : refusal;
    choice->is_allowed = true;
    TRY(keep_those_that_work(choice, records_more));
    TRY(note_clocks_of_one_mode(choice));
    return keep_those_that_fit(choice);
}
