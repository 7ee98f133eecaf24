#include "analysis/pmc/tally.h"

#include "analysis/interrupts.h"

struct tally {
    const struct model *model;
    const struct selection *selection;
    struct arena *arena;
    struct pmc_totals *totals;
    struct id_map numbers;
    struct id_vector handler_identities;

    // For spans between chosen events: the one that each thread or handler has open.
    struct id_map span_numbers;
    struct pmc_totals open_spans;
    struct id_vector span_threads;
};

static void tally_deinit(struct tally *tally)
{
    id_map_deinit(&tally->numbers);
    vector_deinit(&tally->handler_identities);
    id_map_deinit(&tally->span_numbers);
    vector_deinit(&tally->open_spans);
    vector_deinit(&tally->span_threads);
}

static struct pmc_total *slot(struct tally *tally, struct pmc_totals *totals, uint32_t number)
{
    struct pmc_total *total = vector_slot(totals, number - 1);
    if (!total->sums)
        total->sums =
            arena_allocate(tally->arena, tally->model->pmc.sources.count * sizeof(*total->sums));
    return total;
}

static struct pmc_total *total_of(struct tally *tally, uint32_t identity, uint32_t subject)
{
    struct pmc_total *total =
        slot(tally, tally->totals, id_map_number(&tally->numbers, identity, 0));
    total->subject = subject;
    return total;
}

static void add(const struct tally *tally, struct pmc_total *total,
                const struct pmc_interval *interval)
{
    total->span_ns += interval->end_ns - interval->start_ns;
    total->intervals++;
    total->is_inexact |= interval->unseen_ns > 0;
    for (size_t i = 0; i < tally->model->pmc.sources.count; i++) {
        if (interval->counts[i] != PMC_NOT_COUNTED) {
            total->sums[i].value += interval->counts[i];
            total->sums[i].intervals++;
        }
    }
}

static void end_span(struct tally *tally, const struct pmc_total *span, uint32_t event)
{
    struct pmc_total *total =
        slot(tally, tally->totals, id_map_number(&tally->numbers, span->subject, event));
    total->subject = span->subject;
    total->last_event = event;
    total->times++;
    total->is_inexact |= span->is_inexact;
    total->span_ns += span->span_ns;
    total->intervals += span->intervals;
    for (size_t i = 0; i < tally->model->pmc.sources.count; i++) {
        total->sums[i].value += span->sums[i].value;
        total->sums[i].intervals += span->sums[i].intervals;
    }
}

// A span counts only if all of it passes the filter.
static void add_to_span(struct tally *tally, const struct pmc_interval *interval,
                        enum pmc_event_role role)
{
    const struct model *model = tally->model;
    const struct model_thread *thread = &model->threads.items[interval->thread];
    bool is_of_cpu = interval->handler || !thread->tid;
    uint32_t number = id_map_number(&tally->span_numbers, interval->handler,
                                    is_of_cpu ? ~(uint64_t)interval->cpu : thread->tid);
    struct pmc_total *span = slot(tally, &tally->open_spans, number);
    // A span goes on through an exec, but not into another thread that gets the same number.
    unsigned *owner = vector_slot(&tally->span_threads, number);
    if (!is_of_cpu && *owner != interval->thread &&
        model->threads.items[*owner].end_ns != thread->start_ns)
        span->subject = 0;
    *owner = interval->thread;
    if (!selection_has_interval(tally->selection, interval) ||
        (interval->handler && role == PMC_HANDLER_EXIT)) {
        span->subject = 0;
        return;
    }
    add(tally, span, interval);
    if (role != PMC_CHOSEN)
        return;
    if (span->subject)
        end_span(tally, span, interval->event);
    *span = (struct pmc_total){.subject = interval->event, .sums = span->sums};
    memset(span->sums, 0, model->pmc.sources.count * sizeof(*span->sums));
}

static void add_exact(struct tally *tally, enum pmc_key key, const struct pmc_interval *interval)
{
    const struct model *model = tally->model;
    enum pmc_event_role role = model->pmc.events.items[interval->event].role;
    if (key == PMC_BY_EVENTS) {
        add_to_span(tally, interval, role);
        return;
    }
    bool is_of_handlers = key == PMC_BY_HANDLER;
    if ((key != PMC_BY_CPU && is_of_handlers != (interval->handler != 0)) ||
        !selection_has_interval(tally->selection, interval))
        return;
    uint32_t subject = key == PMC_BY_PROCESS  ? model->threads.items[interval->thread].process
                       : key == PMC_BY_THREAD ? interval->thread
                       : key == PMC_BY_CPU    ? interval->cpu
                                              : interval->handler;
    struct pmc_total *total = total_of(
        tally, is_of_handlers ? tally->handler_identities.items[subject] : subject, subject);
    add(tally, total, interval);
    total->times += role == (is_of_handlers ? PMC_HANDLER_EXIT : PMC_SWITCH);
}

// Whoever ran in a mixed interval, its counts are the CPU's.
static void add_gap_to_cpu(struct tally *tally, const struct pmc_interval *gap)
{
    struct pmc_total *total = total_of(tally, gap->cpu, gap->cpu);
    if (gap->kind == PMC_MIXED && model_is_whole_system(tally->model) &&
        !(tally->selection->narrows & NARROWS_TASKS) &&
        selection_has_time(tally->selection, gap->start_ns))
        add(tally, total, gap);
    // The CPU's count of switches lacks those of the gap in any case.
    total->is_inexact = true;
}

static void mark_those_alive(struct tally *tally, enum pmc_key key, struct time_range gaps)
{
    const struct model *model = tally->model;
    for (uint32_t id = 0; id < model->threads.count; id++) {
        const struct model_thread *thread = &model->threads.items[id];
        uint32_t number =
            id_map_get(&tally->numbers, key == PMC_BY_THREAD ? id : thread->process, 0);
        if (number && thread->start_ns <= gaps.last_ns &&
            (!thread->end_ns || thread->end_ns >= gaps.first_ns))
            tally->totals->items[number - 1].is_inexact = true;
    }
}

void pmc_tally(const struct selection *selection, enum pmc_key key, struct arena *arena,
               struct pmc_totals *ret)
{
    const struct model *model = selection->model;
    CLEANUP(tally_deinit) struct tally tally = {model, selection, arena, ret};
    identify_handlers(model, BY_HANDLER, &tally.handler_identities);
    struct time_range gaps = {UINT64_MAX, 0};
    vector_for_each (interval, &model->pmc.intervals) {
        if (interval->kind == PMC_EXACT) {
            add_exact(&tally, key, interval);
        } else if (selection_has_gap(selection, interval)) {
            gaps = (struct time_range){minimum(gaps.first_ns, interval->start_ns),
                                       maximum(gaps.last_ns, interval->end_ns)};
            if (key == PMC_BY_CPU)
                add_gap_to_cpu(&tally, interval);
        }
    }
    bool has_gaps = gaps.first_ns <= gaps.last_ns;
    if (has_gaps && (key == PMC_BY_PROCESS || key == PMC_BY_THREAD))
        mark_those_alive(&tally, key, gaps);
    bool is_damaged = model_is_damaged(model);
    vector_for_each (total, ret)
        total->is_inexact |=
            is_damaged || (has_gaps && (key == PMC_BY_HANDLER || key == PMC_BY_EVENTS));
}
