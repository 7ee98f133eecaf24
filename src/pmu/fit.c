#include "pmu/fit.h"

#include "base/memory.h"
#include "base/text.h"
#include "pmu/fit/explain.h"
#include "pmu/fit/search.h"

struct fitting {
    const struct pmu_event_list *events;
    // The indexes of the events that take a counter, or of their groups' first members.
    struct id_vector competing;
    struct text_vector pmus; // The PMUs that they take counters from.
    struct arena arena;
    struct pmu_holders holders;   // Only the holders that can be in our way.
    struct id_vector shared_pids; // The processes that both we and they count.
    bool with_trial;
    bool by_groups; // If false, each event is tested alone, as when a conflict is narrowed.

    // The latest set that was tested, on the PMU that decided it.
    struct candidate_events candidates;
    enum trial_outcome outcome;
};

static void fitting_deinit(struct fitting *fitting)
{
    vector_deinit(&fitting->competing);
    vector_deinit(&fitting->pmus);
    arena_deinit(&fitting->arena);
    vector_deinit(&fitting->holders);
    vector_deinit(&fitting->shared_pids);
    vector_deinit(&fitting->candidates);
}

static void note_holder(struct fitting *fitting, const struct pmu_holder *holder,
                        const struct id_vector *our_pids)
{
    bool competes_with_us = holder->on_whole_cpus;
    vector_for_each (pid, &holder->pids) {
        if (our_pids && !id_vector_contains(our_pids, *pid))
            continue;
        competes_with_us = true;
        if (!id_vector_contains(&fitting->shared_pids, *pid))
            vector_push(&fitting->shared_pids, *pid);
    }
    if (competes_with_us)
        vector_push(&fitting->holders, *holder);
}

static bool takes_counter(const struct pmu_event *event, const struct pmu_encoding *encoding)
{
    return encoding->takes_counter && !event->uses_ibs;
}

void pmu_list_core_pmus(const struct pmu_event_list *events, struct text_vector *ret)
{
    vector_for_each (event, events)
        vector_for_each (encoding, &(*event)->encodings)
            if (takes_counter(*event, encoding) && !text_is_listed(encoding->pmu, ret))
                vector_push(ret, encoding->pmu);
}

// Returns the index of the first event of the group, or the event's own if it is in no group.
static unsigned first_of_group(const struct pmu_event_list *events, unsigned index)
{
    unsigned group = events->items[index]->group;
    for (unsigned i = 0; group && i < index; i++)
        if (events->items[i]->group == group)
            return i;
    return index;
}

static void fitting_init(struct fitting *fitting, const struct pmu_event_list *events,
                         const struct id_vector *pids)
{
    fitting->events = events;
    pmu_list_core_pmus(events, &fitting->pmus);
    for (unsigned i = 0; i < events->count; i++) {
        bool competes = false;
        vector_for_each (encoding, &events->items[i]->encodings)
            competes |= takes_counter(events->items[i], encoding);
        unsigned first = fitting->by_groups ? first_of_group(events, i) : i;
        if (competes && !id_vector_contains(&fitting->competing, first))
            vector_push(&fitting->competing, first);
    }
    AUTO_VECTOR struct pmu_holders holders = {0};
    if (fitting->competing.count)
        pmu_list_holders(&fitting->arena, &holders);
    vector_for_each (holder, &holders)
        if (holder->takes_counter)
            note_holder(fitting, holder, pids);
}

// A trial on our own thread does not compete with the counters that follow `pid`, so it adds
// stand-ins for them.
static bool fits_beside_followers(struct fitting *fitting, const char *pmu, unsigned pid)
{
    static const struct pmu_event stand_in = {0};
    AUTO_FREE struct pmu_encoding *encodings = allocate(fitting->holders.count, sizeof(*encodings));
    AUTO_VECTOR struct candidate_events all = {0};
    vector_for_each (candidate, &fitting->candidates)
        vector_push(&all, *candidate);
    struct pmu_encoding *next = encodings;
    vector_for_each (holder, &fitting->holders) {
        if (!text_equal(holder->pmu, pmu) || !id_vector_contains(&holder->pids, pid))
            continue;
        *next = (struct pmu_encoding){pmu, holder->type, holder->config, holder->config1};
        vector_push(&all, {&stand_in, next++});
    }
    return trial_run(&all, false) == TRIAL_RAN;
}

static enum trial_outcome try_candidates(struct fitting *fitting, const char *pmu)
{
    if (!fitting->with_trial || !fitting->candidates.count)
        return TRIAL_RAN;
    // Visiting every CPU is slow on a large machine, and only worth it for a known holder.
    enum trial_outcome outcome = trial_run(&fitting->candidates, fitting->holders.count > 0);
    vector_for_each (pid, &fitting->shared_pids)
        if (outcome == TRIAL_RAN && !fits_beside_followers(fitting, pmu, *pid))
            outcome = TRIAL_STARVED;
    return outcome;
}

static void add_candidates(struct fitting *fitting, unsigned first, const char *pmu)
{
    size_t end = fitting->by_groups ? fitting->events->count : first + 1;
    for (unsigned i = first; i < end; i++) {
        const struct pmu_event *event = fitting->events->items[i];
        if (i != first && (!event->group || first_of_group(fitting->events, i) != first))
            continue;
        vector_for_each (encoding, &event->encodings)
            if (takes_counter(event, encoding) && text_equal(encoding->pmu, pmu))
                vector_push(&fitting->candidates, {event, encoding});
    }
}

static bool fits(void *context, const struct id_vector *indexes)
{
    struct fitting *fitting = context;
    vector_for_each (pmu, &fitting->pmus) {
        fitting->candidates.count = 0;
        vector_for_each (index, indexes)
            add_candidates(fitting, *index, *pmu);
        if (!rules_allow(&fitting->candidates))
            return false;
        fitting->outcome = try_candidates(fitting, *pmu);
        if (fitting->outcome != TRIAL_RAN)
            return false;
    }
    return true;
}

static struct error *find_conflict(struct fitting *fitting)
{
    if (fits(fitting, &fitting->competing))
        return NULL;
    search_narrow_conflict((struct fit_test){fits, fitting}, &fitting->competing);
    // If they fit after all, the counters were given back meanwhile.
    if (fits(fitting, &fitting->competing))
        return NULL;
    return explain_conflict(&fitting->candidates, fitting->outcome, &fitting->holders,
                            fitting->pmus.count > 1);
}

struct error *pmu_check_fit_on(const struct pmu_event_list *events, const struct id_vector *pids)
{
    CLEANUP(fitting_deinit) struct fitting fitting = {0};
    fitting_init(&fitting, events, pids);
    // The rules go first, as what they forbid is forbidden whoever else is counting.
    TRY(find_conflict(&fitting));
    fitting.with_trial = true;
    return find_conflict(&fitting);
}

struct error *pmu_check_fit(const struct pmu_event_list *events)
{
    return pmu_check_fit_on(events, &(struct id_vector){0});
}

static bool is_taken_alone(const struct pmu_event *event)
{
    vector_for_each (encoding, &event->encodings)
        if (encoding->taken_alone)
            return true;
    return false;
}

unsigned pmu_split_into_passes(const struct pmu_event_list *events, struct id_vector *ret)
{
    CLEANUP(fitting_deinit) struct fitting fitting = {.with_trial = true, .by_groups = true};
    fitting_init(&fitting, events, &(struct id_vector){0});
    ret->count = 0;
    for (size_t i = 0; i < events->count; i++)
        vector_push(ret, PMU_EVERY_PASS);

    AUTO_VECTOR struct id_vector order = {0};
    vector_for_each (index, &fitting.competing)
        if (is_taken_alone(events->items[*index]))
            vector_push(&order, *index);
    size_t anchors = order.count;
    vector_for_each (index, &fitting.competing)
        if (!is_taken_alone(events->items[*index]))
            vector_push(&order, *index);
    unsigned pass_count =
        search_passes((struct fit_test){fits, &fitting}, &order, anchors, ret->items);
    for (unsigned i = 0; i < events->count; i++)
        ret->items[i] = ret->items[first_of_group(events, i)];
    return pass_count;
}
