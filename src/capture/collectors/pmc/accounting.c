#include "capture/collectors/pmc/accounting.h"

#include "base/numbers.h"

// The kernel hands softirqs that run longer than a fifth of this to a thread.
#define LONGEST_HANDLER_NS (10 * NS_PER_MS)
// The kernel's number for a thread in the last steps of its exit.
#define RELEASED_TID UINT32_MAX

void accounting_start(struct pmc_accounting *accounting, const struct reading *first)
{
    accounting->last = *first;
    accounting->holds = accounting->is_mixed = false;
    accounting->awaits_switch_in = true;
    accounting->switch_in_ns = accounting->uncertain_until_ns = 0;
    accounting->running = (struct running_thread){0};
    nesting_reset(&accounting->nesting);
}

static void doubt(struct pmc_accounting *accounting)
{
    accounting->is_mixed = true;
    accounting->running = (struct running_thread){0};
    nesting_reset(&accounting->nesting);
}

// Only a clock can be divided. The other counts keep what the unseen task added to them.
static void take_out_unseen(const struct pmc_accounting *accounting,
                            struct counted_interval *interval, uint64_t until_ns)
{
    uint64_t span_ns = interval->end_ns - interval->start_ns;
    interval->unseen_ns = minimum(until_ns - interval->start_ns, span_ns);
    interval->start_ns += interval->unseen_ns;
    for (uint32_t left = span_ns ? accounting->clocks : 0; left; left &= left - 1) {
        uint64_t *count = &interval->counts[__builtin_ctz(left)];
        *count -= (uint64_t)((unsigned __int128)*count * interval->unseen_ns / span_ns);
    }
}

static void close_interval(struct pmc_accounting *accounting, const struct reading *reading,
                           uint64_t unseen_until_ns)
{
    struct reading *last = &accounting->last;
    const struct nesting *nesting = &accounting->nesting;
    bool is_mixed = accounting->is_mixed || last->time_ns < accounting->uncertain_until_ns;
    struct counted_interval interval;
    interval.start_ns = last->time_ns;
    interval.end_ns = maximum(last->time_ns, reading->time_ns);
    interval.kind = is_mixed ? PMC_MIXED : PMC_EXACT;
    interval.thread = accounting->running;
    interval.handler = nesting->depth && !is_mixed ? nesting->open[nesting->depth - 1].tag : 0;
    interval.event = reading->event;
    for (size_t i = 0; i < accounting->counter_count; i++)
        interval.counts[i] = reading->counts[i] - minimum(reading->counts[i], last->counts[i]);
    interval.unseen_ns = 0;
    if (!is_mixed && unseen_until_ns > interval.start_ns)
        take_out_unseen(accounting, &interval, unseen_until_ns);

    last->switches = reading->switches;
    last->events = maximum(last->events, reading->events);
    if (accounting->is_mixed && accounting->sees_handlers)
        accounting->uncertain_until_ns = interval.end_ns + LONGEST_HANDLER_NS;
    bool is_wanted = is_mixed || interval.thread.is_target;
    accounting->is_mixed = is_wanted && !accounting->sink(accounting->context, &interval);
    if (accounting->is_mixed)
        return;
    last->time_ns = interval.end_ns;
    for (size_t i = 0; i < accounting->counter_count; i++)
        last->counts[i] = maximum(last->counts[i], reading->counts[i]);
}

// A thread stays the target's to the end of the time slice in which it exits.
static void follow_thread(struct pmc_accounting *accounting, struct running_thread thread)
{
    if (!thread.is_known || thread.tid == RELEASED_TID)
        return;
    thread.is_target |= accounting->running.is_target;
    accounting->running = thread;
}

static void apply(struct pmc_accounting *accounting, const struct reading *reading)
{
    bool misses_switches =
        reading->switches - accounting->last.switches != (reading->role == PMC_SWITCH);
    if (misses_switches && !accounting->switch_in_ns)
        doubt(accounting);
    if (!accounting->running.is_known)
        accounting->running = reading->thread;
    else if (!accounting->sees_execs)
        follow_thread(accounting, reading->thread);
    close_interval(accounting, reading, misses_switches ? accounting->switch_in_ns : 0);
    follow_thread(accounting, reading->thread);
    accounting->switch_in_ns = 0;

    if (reading->role == PMC_SWITCH) {
        accounting->running = (struct running_thread){0};
        accounting->awaits_switch_in = true;
        accounting->uncertain_until_ns = 0;
        nesting_reset(&accounting->nesting);
    } else if (reading->role == PMC_HANDLER_ENTRY) {
        nesting_enter(&accounting->nesting, reading->span_kind, reading->handler, reading->time_ns);
    } else if (reading->role == PMC_HANDLER_EXIT) {
        nesting_exit(&accounting->nesting, reading->span_kind, reading->time_ns,
                     &(struct closed_span){0});
    }
}

static void release(struct pmc_accounting *accounting)
{
    if (accounting->holds)
        apply(accounting, &accounting->held);
    accounting->holds = false;
}

static bool was_read_before(const struct pmc_accounting *accounting, const struct reading *a,
                            const struct reading *b)
{
    for (size_t i = 0; i < accounting->counter_count; i++)
        if (a->counts[i] < b->counts[i])
            return true;
    return false;
}

// The kernel takes a record's place in the ring before it reads the counters for it. The records of
// an interrupt between the two come later in the ring, though they were read earlier. So each
// reading waits for the next, unless it is a switch's, which nothing interrupts.
void accounting_add(struct pmc_accounting *accounting, const struct reading *reading)
{
    if (accounting->holds && was_read_before(accounting, reading, &accounting->held)) {
        apply(accounting, reading);
        return;
    }
    release(accounting);
    if (reading->role == PMC_SWITCH) {
        apply(accounting, reading);
        return;
    }
    accounting->held = *reading;
    accounting->holds = true;
}

void accounting_switch_in(struct pmc_accounting *accounting, struct running_thread thread,
                          uint64_t time_ns)
{
    release(accounting);
    accounting->running = thread;
    accounting->switch_in_ns = accounting->awaits_switch_in ? time_ns : 0;
    accounting->awaits_switch_in = false;
}

void accounting_notice(struct pmc_accounting *accounting, struct running_thread thread)
{
    if (accounting->running.is_known || accounting->holds)
        return;
    accounting->running = thread;
    accounting->awaits_switch_in = false;
}

void accounting_lose(struct pmc_accounting *accounting)
{
    release(accounting);
    doubt(accounting);
}

void accounting_catch_up(struct pmc_accounting *accounting, const struct reading *reading,
                         bool is_whole)
{
    release(accounting);
    if (accounting->running.is_known && (is_whole || reading->events == accounting->last.events))
        apply(accounting, reading);
}

void accounting_finish(struct pmc_accounting *accounting, const struct reading *reading,
                       bool is_whole)
{
    release(accounting);
    if (!is_whole && reading->events != accounting->last.events)
        doubt(accounting);
    if (accounting->running.is_known || accounting->is_mixed)
        apply(accounting, reading);
}

void accounting_break(struct pmc_accounting *accounting, uint64_t time_ns)
{
    release(accounting);
    struct counted_interval interval = {accounting->last.time_ns,
                                        maximum(accounting->last.time_ns, time_ns), PMC_STOPPED};
    accounting->sink(accounting->context, &interval);
    accounting->last.time_ns = interval.end_ns;
}
