#include "analysis/locks/blame.h"

#include "base/memory.h"
#include "select/spans.h"

enum {
    HOLDER_FIELD = 4,
    DURATION_FIELD
};

struct lock_wait {
    uint64_t start_ns, end_ns; // Clipped to the selection.
    uint64_t last_ns;          // The unclipped end.
    uint32_t cause;
};

struct lock_waits VECTOR_OF(struct lock_wait);

// What the waiters spent between a release and the one before it.
struct interval {
    uint64_t ns;       // Total time of the waits that cover only part of the interval.
    int64_t covering;  // Waits that cover it all, minus those of the previous interval.
    uint64_t first_ns; // The start of the earliest partial wait, or 0.
};

struct gathering {
    struct contention *contention;
    struct span_cutter cutter;
    struct lock_waits waits;
};

void contention_deinit(struct contention *contention)
{
    path_tally_deinit(&contention->holding);
    vector_deinit(&contention->waits);
    vector_deinit(&contention->blames);
    schedule_deinit(&contention->schedule);
}

static void add_wait(struct gathering *gathering, const struct span *whole, uint32_t cause)
{
    struct contention *contention = gathering->contention;
    bool may_be_lock = schedule_cause(&contention->schedule, cause)->lock;
    for (const struct span *span = span_cutter_first(&gathering->cutter, whole); span;
         span = span_cutter_next(&gathering->cutter)) {
        struct wait_sum *sum = vector_slot(&contention->waits, cause);
        sum->count++;
        sum->ns += span->end_ns - span->start_ns;
        sum->max_ns = maximum(sum->max_ns, span->end_ns - span->start_ns);
        if (may_be_lock)
            vector_push(&gathering->waits, {span->start_ns, span->end_ns, whole->end_ns, cause});
    }
}

// A wait for one of the kernel's locks is taken from its event, which has the spinning too.
static void take_span(void *context, const struct span *span, uint32_t cause)
{
    if (span->activity == ACTIVITY_BLOCKED && !(span->object && span->object->is_kernel_lock))
        add_wait(context, span, cause);
}

static void take_kernel_wait(struct gathering *gathering, const struct stream_event *event,
                             const struct wait_object *object, struct moments *ends)
{
    struct schedule *schedule = &gathering->contention->schedule;
    uint64_t end_ns = event->context.time_ns;
    struct span span = {schedule->threads.items[event->context.thread].last, ACTIVITY_BLOCKED,
                        end_ns - minimum(event->values[DURATION_FIELD].number, end_ns), end_ns,
                        event->context.cpu};
    uint32_t cause = causes_number(
        &schedule->causes, (struct cause_key){span.thread, event->context.stack, ACTIVITY_BLOCKED,
                                              event->context.ending, .object = object});
    add_wait(gathering, &span, cause);
    uint32_t lock = schedule_cause(schedule, cause)->lock;
    struct moments *releases = &schedule->causes.locks.items[lock].releases;
    size_t next = moments_before(releases, span.start_ns);
    // A waiter that only spins is woken by no one, so it gets the holder that it found, without a
    // stack.
    if (next == releases->count || releases->items[next].time_ns > end_ns)
        vector_push(ends,
                    {end_ns, lock,
                     schedule_find_thread(schedule, (uint32_t)event->values[HOLDER_FIELD].number,
                                          span.start_ns)});
}

static void read_kernel_waits(struct gathering *gathering)
{
    struct schedule *schedule = &gathering->contention->schedule;
    const struct model *model = schedule->model;
    if (!steps_are_defined(model, STEP_LOCK_TAKEN))
        return;
    vector_for_each (lock, &schedule->causes.locks)
        moments_put_in_order(&lock->releases);
    AUTO_VECTOR VECTOR(bool) is_wait = {0};
    vector_for_each (type, &model->event_types.by_id)
        vector_push(&is_wait, event_type_makes_step(type, STEP_LOCK_TAKEN));
    CLEANUP(wait_objects_deinit) struct wait_objects objects = {&schedule->causes.places.texts};
    AUTO_VECTOR struct moments ends = {0};
    CLEANUP(event_feed_deinit) struct event_feed feed;
    event_feed_init(&feed, model, false);
    for (enum feed_step step; (step = event_feed_next(&feed)) != FEED_END;) {
        if (step != FEED_EVENT || !*vector_slot(&is_wait, feed.event->type_id))
            continue;
        const struct stream_event *event = model_mask_event(model, feed.event);
        const struct wait_object *object = wait_objects_keep(&objects, event->values);
        if (object && object->is_kernel_lock)
            take_kernel_wait(gathering, event, object, &ends);
    }
    vector_for_each (end, &ends)
        vector_push(&schedule->causes.locks.items[end->what].releases, {end->time_ns, 0, end->who});
}

static void add_part(struct interval *interval, uint64_t start_ns, uint64_t end_ns)
{
    interval->ns += end_ns - start_ns;
    interval->first_ns = minimum(interval->first_ns ?: UINT64_MAX, maximum(start_ns, UINT64_C(1)));
}

// Adds a wait to the intervals that it overlaps. In a convoy those are many, so the fully covered
// ones are only counted, in a difference array.
static void spread_wait(struct moments *releases, struct interval *intervals,
                        const struct lock_wait *wait)
{
    size_t first = moments_before(releases, wait->start_ns + 1);
    size_t last = moments_before(releases, wait->end_ns);
    bool is_released = last < releases->count && releases->items[last].time_ns <= wait->last_ns;
    if (first >= last) {
        if (is_released && first == last)
            add_part(&intervals[first], wait->start_ns, wait->end_ns);
        return;
    }
    add_part(&intervals[first], wait->start_ns, releases->items[first].time_ns);
    intervals[first + 1].covering++;
    intervals[last].covering--;
    if (is_released)
        add_part(&intervals[last], releases->items[last - 1].time_ns, wait->end_ns);
}

struct blaming {
    struct contention *contention;
    struct id_map numbers;
    VECTOR(struct interval) intervals;
};

static void blame(struct blaming *blaming, uint32_t lock, struct moment release, uint64_t ns)
{
    struct contention *contention = blaming->contention;
    uint32_t number =
        id_map_number(&blaming->numbers, lock, (uint64_t)release.who << 32 | release.what);
    if (number > contention->blames.count)
        vector_push(&contention->blames, {lock, release.who, release.what});
    contention->blames.items[number - 1].ns += ns;
}

// The release that gave the lock to the holder, if that came after `start_ns`.
static bool find_handover(struct schedule *schedule, uint32_t lock, uint64_t start_ns,
                          struct moment *release)
{
    struct span_log *spans = &schedule->threads.items[release->who].spans;
    for (struct logged_span span = {release->time_ns};
         span.start_ns > start_ns && span_log_find(spans, span.start_ns, &span);) {
        const struct cause *cause = schedule_cause(schedule, span.cause);
        if (cause->contended != lock || !span.waker)
            continue;
        struct moments *releases = &schedule->causes.locks.items[cause->lock].releases;
        size_t found = moments_before(releases, span.end_ns);
        if (found == releases->count || releases->items[found].time_ns >= release->time_ns ||
            !releases->items[found].who)
            return false;
        *release = releases->items[found];
        return true;
    }
    return false;
}

// Where each waiter has a semaphore of its own, a lock's releases are spread over those.
static void blame_handovers(struct blaming *blaming, uint32_t lock, struct moment release,
                            uint64_t start_ns, uint64_t end_ns)
{
    for (struct moment last = release;; last = release) {
        bool has_earlier = find_handover(&blaming->contention->schedule, lock, start_ns, &release);
        uint64_t since_ns = has_earlier ? minimum(release.time_ns, end_ns) : start_ns;
        blame(blaming, lock, last, minimum(last.time_ns, end_ns) - since_ns);
        if (!has_earlier)
            return;
    }
}

// Charges `waits` to the holders. All the waits have the same lock and the same contended lock.
static void blame_holders(struct blaming *blaming, const struct lock_wait *waits, size_t count)
{
    struct contention *contention = blaming->contention;
    struct cause cause = *schedule_cause(&contention->schedule, waits->cause);
    struct moments *releases = &contention->schedule.causes.locks.items[cause.lock].releases;
    blaming->intervals.count = 0;
    vector_slot(&blaming->intervals, releases->count);
    uint64_t last_ns = 0;
    for (size_t i = 0; i < count; i++) {
        spread_wait(releases, blaming->intervals.items, &waits[i]);
        last_ns = maximum(last_ns, waits[i].end_ns);
    }
    uint64_t covering = 0;
    for (size_t i = 0; i < releases->count; i++) {
        const struct interval *interval = &blaming->intervals.items[i];
        struct moment release = releases->items[i];
        covering += (uint64_t)interval->covering;
        uint64_t start_ns = covering ? releases->items[i - 1].time_ns : interval->first_ns;
        uint64_t ns = interval->ns + covering * (release.time_ns - start_ns);
        if (ns && !release.who)
            blame(blaming, cause.contended, (struct moment){0}, ns);
        if (!ns || !release.who)
            continue;
        if (contention->schedule.causes.contended_locks.items[cause.contended].is_by_place)
            blame_handovers(blaming, cause.contended, release, start_ns,
                            minimum(start_ns + ns, release.time_ns));
        else
            blame(blaming, cause.contended, release, ns);
        walk_path(&contention->schedule, release.who,
                  (struct time_range){start_ns, minimum(release.time_ns, last_ns)}, cause.contended,
                  path_tally_add, &contention->holding);
    }
}

static void blame_all(struct gathering *gathering)
{
    struct contention *contention = gathering->contention;
    CLEANUP(id_map_deinit) struct id_map numbers = {0};
    AUTO_VECTOR VECTOR(struct lock_waits) lists = {0};
    vector_for_each (wait, &gathering->waits) {
        const struct cause *cause = schedule_cause(&contention->schedule, wait->cause);
        if (!cause->lock)
            continue;
        struct lock_waits *list =
            vector_slot(&lists, id_map_number(&numbers, cause->lock, cause->contended) - 1);
        vector_push(list, *wait);
    }
    vector_deinit(&gathering->waits);
    struct blaming blaming = {contention};
    vector_for_each (list, &lists) {
        blame_holders(&blaming, list->items, list->count);
        vector_deinit(list);
    }
    id_map_deinit(&blaming.numbers);
    vector_deinit(&blaming.intervals);
}

void contention_init(struct contention *contention, const struct selection *selection)
{
    *contention = (struct contention){.holding = {&contention->schedule}};
    struct gathering gathering = {contention, {selection}};
    schedule_init(&contention->schedule, selection->model,
                  (struct time_range){selection->from_ns, selection->to_ns}, take_span, &gathering);
    read_kernel_waits(&gathering);
    schedule_finish(&contention->schedule);
    blame_all(&gathering);
    for (uint32_t cause = 0; cause < contention->waits.count; cause++)
        if (schedule_cause(&contention->schedule, cause)->is_parked)
            contention->parked_ns += contention->waits.items[cause].ns;
}
