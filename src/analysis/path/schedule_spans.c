// Fills a schedule with the spans of the timeline, each with its cause.
#include "analysis/path/cpu_history.h"
#include "analysis/path/file_calls.h"
#include "analysis/path/schedule.h"

struct reading {
    struct schedule *schedule;
    struct cpu_history history;
    struct file_calls files;
    struct id_map release_verdicts; // By waker's stack: 1 if it is no release, 2 if it is.
    struct id_map handler_numbers;
    struct text_vector handlers;
};

// A softirq's name does not say whose work it ran.
static const char *name_interrupt(struct reading *reading, const struct span *span)
{
    uint32_t number =
        id_map_number(&reading->handler_numbers, span->waker_stack, (uintptr_t)span->waker);
    if (number > reading->handlers.count) {
        const char *function = driver_handler_of(reading->schedule->model, span->waker_stack);
        AUTO_FREE char *both = text_format("%s/%s", span->waker ?: "", function ?: "");
        vector_push(&reading->handlers,
                    function ? string_pool_intern(&reading->schedule->causes.places.texts, both)
                             : span->waker);
    }
    return reading->handlers.items[number - 1];
}

static uint64_t length_in_range(const struct schedule *schedule, const struct span *span)
{
    return span->end_ns - maximum(span->start_ns, schedule->range.first_ns);
}

// A wait for a killed thread also counts as brief, since that thread had not finished its work.
static bool is_brief(struct schedule *schedule, const struct span *span, uint32_t waker_id)
{
    struct scheduled_thread *thread = &schedule->threads.items[span->thread];
    const struct scheduled_thread *waker = &schedule->threads.items[waker_id];
    uint64_t begun_ns = waker->last_waker == span->thread ? waker->woken_ns : waker->start_ns;
    uint64_t overlap_ns = span->start_ns - minimum(begun_ns, span->start_ns);
    thread->last_waker = waker_id;
    thread->woken_ns = span->end_ns;
    return lateness_add_wait(&thread->lateness, span->end_ns - span->start_ns, overlap_ns) ||
           (waker->was_killed && waker->end_ns <= span->end_ns);
}

// A signal ends a wait too, and releases nothing.
static bool is_release(struct reading *reading, const struct span *span)
{
    if (!text_equal(span->waker_kind ?: "", WAKER_THREAD))
        return false;
    uint32_t *verdict = id_map_slot(&reading->release_verdicts, 0, span->waker_stack);
    *verdict = *verdict ?: 1U + !wakes_by_signal(reading->schedule->model, span->waker_stack);
    return *verdict - 1;
}

static void add_lock_wait(struct reading *reading, struct lock *lock, const struct span *span,
                          uint32_t waker)
{
    lock->had_queue |= span->start_ns < lock->last_wait_ns;
    lock->last_wait_ns = span->end_ns;
    if (is_release(reading, span))
        vector_push(&lock->releases, {span->end_ns, span->waker_stack, waker});
}

static struct logged_span describe_wait(struct reading *reading, const struct span *span)
{
    struct schedule *schedule = reading->schedule;
    uint32_t waker =
        span->waker_tid ? schedule_find_thread(schedule, span->waker_tid, span->end_ns) : 0;
    waker = waker == span->thread ? 0 : waker;
    const char *name = waker ? NULL
                       : span->waker_stack && text_equal(span->waker_kind ?: "", WAKER_INTERRUPT)
                           ? name_interrupt(reading, span)
                           : span->waker;
    const struct wait_object *object = span->object ?: file_calls_find(&reading->files, span);
    uint32_t cause = causes_number(
        &schedule->causes,
        (struct cause_key){span->thread, span->stack, ACTIVITY_BLOCKED, span->ending,
                           .has_recorded_waker = waker,
                           .is_brief = waker && is_brief(schedule, span, waker), .object = object,
                           span->state, span->kernel_function, name, span->waker_kind});
    uint32_t lock = schedule->causes.locks.count > 1 ? schedule_cause(schedule, cause)->lock : 0;
    if (lock)
        add_lock_wait(reading, &schedule->causes.locks.items[lock], span, waker);
    return (struct logged_span){span->start_ns, span->end_ns, cause, waker};
}

// The result's cause is 0 if the span lies outside the schedule's range.
static struct logged_span describe(struct reading *reading, const struct span *span)
{
    struct schedule *schedule = reading->schedule;
    struct cpu_user user = {0};
    if (span->activity == ACTIVITY_RUNNING)
        cpu_history_add_running(&reading->history, span);
    else if (span->activity == ACTIVITY_READY)
        user = cpu_history_add_ready(&reading->history, schedule->model, span);
    if (!span->thread || span->end_ns < schedule->range.first_ns ||
        span->start_ns > schedule->range.last_ns)
        return (struct logged_span){0};
    if (span->activity == ACTIVITY_BLOCKED)
        return describe_wait(reading, span);
    uint32_t *running = &schedule->threads.items[span->thread].running_cause;
    *running = *running ?: schedule_gap(schedule, span->thread, ACTIVITY_RUNNING, GAP_NONE);
    uint32_t cause =
        span->activity == ACTIVITY_RUNNING
            ? *running
            : causes_number(&schedule->causes,
                            (struct cause_key){span->thread, .activity = ACTIVITY_READY,
                                               .cpu_user = user.thread, user.unrecorded});
    return (struct logged_span){span->start_ns, span->end_ns, cause};
}

static void log_pending(struct scheduled_thread *thread)
{
    span_log_add(&thread->spans, maximum(thread->pending.end_ns, thread->spans.end_ns),
                 thread->pending.cause, thread->pending.waker);
}

// A thread cannot leave a CPU twice without getting one, nor get one twice.
static bool lacks_switch(const struct scheduled_thread *thread, const struct span *next)
{
    bool was_running = thread->pending_activity == ACTIVITY_RUNNING;
    return next->activity == ACTIVITY_BLOCKED || next->preempted
               ? !was_running
               : next->activity == ACTIVITY_RUNNING && was_running;
}

static void add_span(struct schedule *schedule, const struct span *span, struct logged_span logged)
{
    struct scheduled_thread *thread = &schedule->threads.items[span->thread];
    if (!thread->pending.cause) {
        thread->spans.end_ns = span->start_ns;
    } else {
        if (lacks_switch(thread, span) && !schedule->model->extract.narrows)
            thread->pending.cause =
                schedule_gap(schedule, span->thread, thread->pending_activity, GAP_LOST);
        log_pending(thread);
    }
    if (span->start_ns > thread->spans.end_ns)
        span_log_add(&thread->spans, span->start_ns,
                     schedule_gap(schedule, span->thread, ACTIVITY_BLOCKED, GAP_UNRECORDED), 0);
    if (!logged.waker)
        lateness_add_own(&thread->lateness, length_in_range(schedule, span));
    thread->pending = logged;
    thread->pending_activity = span->activity;
}

static void close_log(struct schedule *schedule, uint32_t id)
{
    struct scheduled_thread *thread = &schedule->threads.items[id];
    log_pending(thread);
    bool is_exiting = thread->has_exited && thread->spans.end_ns == thread->end_ns;
    span_log_add(&thread->spans, UINT64_MAX,
                 is_exiting ? schedule_gap(schedule, id, ACTIVITY_RUNNING, GAP_EXITING)
                            : schedule_gap(schedule, id, ACTIVITY_BLOCKED, GAP_UNRECORDED),
                 0);
}

void schedule_read_spans(struct schedule *schedule, struct timeline *timeline,
                         span_observer *observe, void *context)
{
    struct reading reading = {schedule};
    file_calls_init(&reading.files, timeline);
    for (const struct span *span; (span = timeline_next(timeline));) {
        struct logged_span logged = describe(&reading, span);
        if (logged.cause)
            add_span(schedule, span, logged);
        if (logged.cause && observe)
            observe(context, span, logged.cause);
    }
    for (uint32_t id = 1; id < schedule->threads.count; id++)
        if (schedule->threads.items[id].pending.cause)
            close_log(schedule, id);
    file_calls_deinit(&reading.files);
    vector_deinit(&reading.history);
    vector_deinit(&reading.handlers);
    id_map_deinit(&reading.handler_numbers);
    id_map_deinit(&reading.release_verdicts);
}
