#include "analysis/path/walk.h"

#include "analysis/path/repeats.h"
#include "base/numbers.h"

#define MAX_NESTED_LEGS 64
#define SPARE_WAITERS 16
// The kernel wakes those who join a thread just before or after it reports the exit.
#define EXIT_MARGIN_NS NS_PER_MS

// A thread that waits, directly or indirectly, for the thread that the walk is on.
struct waiter {
    uint64_t since_ns, until_ns;
    uint32_t thread, waker;
    bool is_joining; // It waits for the end of a thread or a process.
};

struct walk {
    struct schedule *schedule;
    stretch_visitor *visit;
    void *context;
    VECTOR(struct waiter) waiters;
    uint64_t next_loss_ns; // The start of the last loss that the walk has come through.
    unsigned depth;
    struct repeats *repeats; // Only in a sum.
    uint64_t weight;
};

// One level of the walk. A wait for a lock or a brief wait is walked as a nested leg.
struct leg {
    uint32_t thread, lock;
    uint64_t from_ns, time_ns;
    size_t first_waiter, most_waiters;
    size_t hops; // Thread changes since time last moved. Only a damaged trace has cycles.
};

static void walk_leg(struct walk *walk, struct leg leg);

static void give(struct walk *walk, struct leg *leg, uint64_t start_ns, uint32_t cause)
{
    uint32_t lock = leg->lock ?: schedule_cause(walk->schedule, cause)->contended;
    walk->visit(walk->context,
                &(struct stretch){start_ns, leg->time_ns, cause, lock, walk->weight});
    leg->time_ns = start_ns;
    leg->hops = 0;
}

static bool can_hop(const struct walk *walk, const struct leg *leg)
{
    return leg->hops < walk->schedule->threads.count;
}

static void hop(struct leg *leg, uint32_t thread)
{
    leg->thread = thread;
    leg->hops++;
}

static void follow_waker(struct walk *walk, struct leg *leg, struct logged_span wait)
{
    if (walk->waiters.count >= leg->most_waiters) {
        const struct waiter *first = walk->waiters.items + leg->first_waiter;
        vector_retain(waiter, &walk->waiters, waiter < first || waiter->since_ns < leg->time_ns);
        leg->most_waiters = 2 * walk->waiters.count + SPARE_WAITERS;
    }
    const struct scheduled_thread *waker = &walk->schedule->threads.items[wait.waker];
    vector_push(&walk->waiters,
                {wait.start_ns, leg->time_ns, leg->thread, wait.waker,
                 waker->has_exited && waker->end_ns <= leg->time_ns + EXIT_MARGIN_NS});
    hop(leg, wait.waker);
}

// Whether the waiter was mostly waiting for other threads since `from_ns`, as make does: it starts
// a new wait each time that a job ends.
static bool was_waiting_for_others(struct schedule *schedule, const struct waiter *waiter,
                                   uint64_t from_ns)
{
    struct span_log *spans = &schedule->threads.items[waiter->thread].spans;
    uint64_t time_ns = waiter->since_ns, waiting_ns = 0;
    for (struct logged_span span; time_ns > from_ns && span_log_find(spans, time_ns, &span);) {
        uint64_t start_ns = maximum(span.start_ns, from_ns);
        waiting_ns += schedule_cause(schedule, span.cause)->follows_waker ? time_ns - start_ns : 0;
        time_ns = start_ns;
    }
    uint64_t own_ns = waiter->since_ns - from_ns - waiting_ns;
    return own_ns < waiting_ns ||
           own_ns < (waiter->until_ns - waiter->since_ns) / BRIEF_BESIDE_OWN_TIME;
}

// Whether the same waker also woke the waiter as this sleep began, as in a pipeline. The sleep is
// then part of producing the next item, and is not idle time.
static bool keeps_step(struct schedule *schedule, const struct leg *leg,
                       const struct waiter *waiter, uint64_t sleep_ns)
{
    struct span_log *spans = &schedule->threads.items[waiter->thread].spans;
    uint64_t margin_ns = (leg->time_ns - sleep_ns) / BRIEF_BESIDE_OWN_TIME;
    uint64_t from_ns = maximum(sleep_ns - minimum(margin_ns, sleep_ns), leg->from_ns);
    for (struct logged_span span = {waiter->since_ns};
         span.start_ns > from_ns && span_log_find(spans, span.start_ns, &span);)
        if (span.waker == waiter->waker)
            return true;
    return false;
}

// Emits an idle stretch, but only back to where a wait for its thread began, and then returns to
// that waiter.
static void give_idle(struct walk *walk, struct leg *leg, uint64_t start_ns, uint32_t cause)
{
    const struct waiter *latest = NULL;
    for (size_t i = leg->first_waiter; i < walk->waiters.count; i++) {
        const struct waiter *waiter = &walk->waiters.items[i];
        if (waiter->since_ns > (latest ? latest->since_ns : start_ns) &&
            waiter->since_ns < leg->time_ns &&
            !(waiter->is_joining && was_waiting_for_others(walk->schedule, waiter, start_ns)) &&
            !keeps_step(walk->schedule, leg, waiter, start_ns))
            latest = waiter;
    }
    give(walk, leg, latest ? latest->since_ns : start_ns, cause);
    if (latest) {
        leg->thread = latest->thread;
        walk->waiters.count = (size_t)(latest - walk->waiters.items);
    }
}

// Follows another thread, but only back to `start_ns`.
// NOLINTNEXTLINE(misc-no-recursion)
static void visit_thread(struct walk *walk, struct leg *leg, uint32_t thread, uint32_t lock,
                         uint64_t start_ns)
{
    walk_leg(walk, (struct leg){thread, leg->lock ?: lock, start_ns, leg->time_ns});
    leg->time_ns = start_ns;
    leg->hops = 0;
}

// False if the leg must walk the interval that ends with release `next` itself.
static bool skip_repeats(struct walk *walk, struct leg *leg, const struct cause *cause,
                         uint64_t from_ns, size_t next)
{
    const struct moments *releases = &walk->schedule->causes.locks.items[cause->lock].releases;
    if (!walk->repeats || walk->depth > 1 || !next ||
        releases->items[next].time_ns != leg->time_ns ||
        releases->items[next - 1].time_ns < from_ns)
        return false;
    size_t reached = repeats_skip(walk->repeats, cause->lock, cause->contended,
                                  moments_search(releases, from_ns), next);
    if (reached == next)
        return false;
    leg->time_ns = releases->items[reached].time_ns;
    leg->hops = 0;
    return true;
}

// NOLINTNEXTLINE(misc-no-recursion): into a holder that waits for another lock.
static void follow_holders(struct walk *walk, struct leg *leg, struct time_range wait,
                           uint32_t cause_number)
{
    struct cause cause = *schedule_cause(walk->schedule, cause_number);
    struct moments *releases = &walk->schedule->causes.locks.items[cause.lock].releases;
    while (leg->time_ns > wait.first_ns) {
        size_t next = moments_before(releases, leg->time_ns);
        uint64_t start_ns = maximum(next ? releases->items[next - 1].time_ns : 0, wait.first_ns);
        // A wait that timed out has no release to end it.
        bool is_released = next < releases->count && releases->items[next].time_ns <= wait.last_ns;
        uint32_t holder = is_released ? releases->items[next].who : 0;
        if (!holder || holder == leg->thread || walk->depth == MAX_NESTED_LEGS)
            give(walk, leg, start_ns, cause_number);
        else if (!skip_repeats(walk, leg, &cause, wait.first_ns, next))
            visit_thread(walk, leg, holder, cause.contended, start_ns);
    }
}

// The time before a thread's first span is that of its parent, or else of whoever waits for it.
static void pass_start(struct walk *walk, struct leg *leg)
{
    const struct scheduled_thread *thread = &walk->schedule->threads.items[leg->thread];
    bool is_born = leg->time_ns > thread->start_ns;
    if (!is_born && thread->parent && can_hop(walk, leg)) {
        hop(leg, thread->parent);
        return;
    }
    uint32_t owner = leg->thread;
    for (size_t i = leg->first_waiter; !is_born && i < walk->waiters.count; i++)
        owner =
            walk->waiters.items[i].since_ns < leg->time_ns ? walk->waiters.items[i].thread : owner;
    give_idle(walk, leg, is_born ? maximum(thread->start_ns, leg->from_ns) : leg->from_ns,
              schedule_gap(walk->schedule, owner, ACTIVITY_BLOCKED, GAP_UNRECORDED));
}

// A wait that spans the start of a loss may really be several waits. Returns how far back the
// records are complete, or the leg's time if a stretch was emitted for the loss.
static uint64_t pass_loss(struct walk *walk, struct leg *leg, enum thread_activity activity)
{
    const struct time_ranges *losses = &walk->schedule->losses;
    size_t count = vector_upper_bound(losses, first_ns, leg->time_ns - 1);
    struct time_range loss = count ? losses->items[count - 1] : (struct time_range){0};
    if (loss.last_ns < leg->time_ns)
        return maximum(loss.last_ns, leg->from_ns);
    walk->next_loss_ns = loss.first_ns;
    give(walk, leg, maximum(loss.first_ns, leg->from_ns),
         schedule_gap(walk->schedule, leg->thread, activity, GAP_LOST));
    return leg->time_ns;
}

// NOLINTNEXTLINE(misc-no-recursion)
static void take_step(struct walk *walk, struct leg *leg)
{
    struct schedule *schedule = walk->schedule;
    struct scheduled_thread *thread = &schedule->threads.items[leg->thread];
    struct logged_span span;
    if (!span_log_find(&thread->spans, leg->time_ns, &span)) {
        pass_start(walk, leg);
        return;
    }
    const struct cause *cause = schedule_cause(schedule, span.cause);
    uint64_t floor_ns =
        schedule->losses.count ? pass_loss(walk, leg, cause->key.activity) : leg->from_ns;
    if (floor_ns == leg->time_ns)
        return;
    uint64_t start_ns = maximum(span.start_ns, floor_ns);
    if (cause->key.activity != ACTIVITY_BLOCKED) {
        give(walk, leg, start_ns, span.cause);
        return;
    }
    if (span.end_ns > walk->next_loss_ns)
        give_idle(walk, leg, start_ns,
                  schedule_gap(schedule, leg->thread, ACTIVITY_BLOCKED, GAP_LOST));
    else if (cause->lock)
        follow_holders(walk, leg, (struct time_range){start_ns, span.end_ns}, span.cause);
    else if (cause->follows_waker && cause->key.is_brief && walk->depth < MAX_NESTED_LEGS)
        visit_thread(walk, leg, span.waker, 0, start_ns);
    else if (cause->follows_waker && can_hop(walk, leg))
        follow_waker(walk, leg, span);
    else
        (cause->is_idle ? give_idle : give)(walk, leg, start_ns, span.cause);
}

// NOLINTNEXTLINE(misc-no-recursion)
static void walk_leg(struct walk *walk, struct leg leg)
{
    leg.first_waiter = walk->waiters.count;
    leg.most_waiters = leg.first_waiter + SPARE_WAITERS;
    walk->depth++;
    while (leg.time_ns > leg.from_ns)
        take_step(walk, &leg);
    walk->depth--;
    walk->waiters.count = leg.first_waiter;
}

static void walk_whole(struct walk walk, uint32_t thread, struct time_range range, uint32_t lock)
{
    walk.next_loss_ns = UINT64_MAX;
    walk_leg(&walk, (struct leg){thread, lock, range.first_ns, range.last_ns});
    vector_deinit(&walk.waiters);
}

void walk_path(struct schedule *schedule, uint32_t thread, struct time_range range, uint32_t lock,
               stretch_visitor *visit, void *context)
{
    walk_whole((struct walk){schedule, visit, context, .weight = 1},
               schedule->threads.items[thread].last, range, lock);
}

static void walk_repeats(struct walk walk, const struct lock_repeats *lock)
{
    for (size_t i = 1; i < lock->intervals.count; i++) {
        const struct moment *releases =
            walk.schedule->causes.locks.items[lock->lock].releases.items;
        walk.weight += (uint64_t)lock->intervals.items[i].change;
        if (walk.weight)
            walk_whole(walk, releases[i].who,
                       (struct time_range){releases[i - 1].time_ns, releases[i].time_ns},
                       lock->contended);
    }
}

void walk_sum_of_paths(struct schedule *schedule, const struct subject_spans *spans,
                       stretch_visitor *visit, void *context)
{
    CLEANUP(repeats_deinit) struct repeats repeats = {0};
    // After a loss, what a walk finds in an interval depends on where that walk began.
    bool can_repeat = spans->count > 1 && !schedule->losses.count;
    struct walk walk = {schedule, visit, context, .repeats = can_repeat ? &repeats : NULL, 1};
    vector_for_each (span, spans)
        walk_whole(walk, schedule->threads.items[span->thread].last, span->range, 0);
    vector_for_each (lock, &repeats.locks)
        walk_repeats((struct walk){schedule, visit, context, .depth = 1}, lock);
}
