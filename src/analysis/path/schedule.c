#include "analysis/path/schedule.h"

#include "analysis/path/cpu_history.h"
#include "analysis/path/file_calls.h"
#include "base/numbers.h"

// A process tells its parent of its exit only once its memory is freed.
#define LONGEST_EXIT_NS (10 * NS_PER_SECOND)

void schedule_deinit(struct schedule *schedule)
{
    vector_for_each (thread, &schedule->threads) {
        span_log_deinit(&thread->spans);
        vector_deinit(&thread->samples);
    }
    vector_deinit(&schedule->threads);
    vector_deinit(&schedule->losses);
    id_map_deinit(&schedule->latest_by_tid);
    causes_deinit(&schedule->causes);
}

uint32_t schedule_find_thread(const struct schedule *schedule, uint32_t tid, uint64_t time_ns)
{
    const struct scheduled_thread *threads = schedule->threads.items;
    uint32_t id = id_map_get(&schedule->latest_by_tid, 0, tid);
    while (id && threads[id].start_ns > time_ns)
        id = threads[id].earlier;
    return threads[id].has_exited && time_ns > threads[id].end_ns + LONGEST_EXIT_NS ? 0 : id;
}

// A trace without the threads' parents still has the processes'. If that has only one thread, it is
// the one.
static void find_parents(struct schedule *schedule)
{
    const struct model *model = schedule->model;
    struct scheduled_thread *threads = schedule->threads.items;
    CLEANUP(id_map_deinit) struct id_map has_several = {0};
    for (uint32_t id = 1; id < model->threads.count; id++) {
        struct thread_names names = model_thread_names(model, id);
        if (names.tid && names.tid != names.pid)
            id_map_number(&has_several, 0, names.pid);
    }
    for (uint32_t id = 1; id < model->threads.count; id++) {
        const struct model_thread *thread = &model->threads.items[id];
        const struct model_process *process = &model->processes.items[thread->process];
        struct scheduled_thread *life = &threads[threads[id].last];
        bool is_certain =
            thread->tid == process->pid && !id_map_get(&has_several, 0, process->parent_pid);
        uint32_t tid = thread->parent_tid ?: is_certain ? process->parent_pid : 0;
        if (tid && thread->start_ns && thread->start_ns == life->start_ns &&
            model_shows_id(model, tid))
            life->parent = life->parent ?: schedule_find_thread(schedule, tid, thread->start_ns);
    }
}

static void list_threads(struct schedule *schedule, const struct timeline *timeline)
{
    const struct model *model = schedule->model;
    vector_slot(&schedule->threads, model->threads.count - 1);
    struct scheduled_thread *threads = schedule->threads.items;
    AUTO_VECTOR struct moments starts = {0};
    for (uint32_t id = 1; id < model->threads.count; id++) {
        const struct life *life = &timeline->lives.items[id];
        uint32_t tid = model->threads.items[id].tid;
        threads[id] = (struct scheduled_thread){.last = life->last,
                                                .start_ns = life->start_ns,
                                                life->end_ns,
                                                life->end_ns < model->duration_ns ||
                                                    model->threads.items[id].end_ns};
        threads[id].was_killed =
            model->processes.items[model->threads.items[id].process].ending == COMMAND_KILLED;
        if (life->last == id && tid && tid != UINT32_MAX)
            vector_push(&starts, {life->start_ns, tid, id});
    }
    moments_put_in_order(&starts);
    vector_for_each (start, &starts) {
        uint32_t *latest = id_map_slot(&schedule->latest_by_tid, 0, start->what);
        threads[start->who].earlier = *latest;
        *latest = start->who;
    }
    find_parents(schedule);
}

static void list_losses(struct schedule *schedule)
{
    vector_for_each (incident, &schedule->model->incidents)
        if (incident->kind == INCIDENT_KERNEL_EVENTS_LOST && incident->span_ns)
            time_ranges_add(
                &schedule->losses,
                (struct time_range){incident->time_ns, incident->time_ns + incident->span_ns});
    time_ranges_put_in_order(&schedule->losses);
}

// The samples of one source that stand for CPU time, or else of the first.
static uint32_t choose_source(const struct model *model)
{
    uint32_t chosen = 0;
    for (uint32_t id = (uint32_t)model->sources.count - 1; id > 0; id--) {
        const struct model_source *source = &model->sources.items[id];
        if (source->kind == KIND_SAMPLES && source->rows &&
            (source->is_timer || !model->sources.items[chosen].is_timer))
            chosen = id;
    }
    return chosen;
}

static void list_samples(struct schedule *schedule, uint32_t source)
{
    const struct model_samples *samples = &schedule->model->samples;
    struct scheduled_thread *threads = schedule->threads.items;
    for (size_t i = 0; source && i < samples->count; i++)
        if (samples->source[i] == source && samples->mode[i] < MODE_IDLE &&
            samples->time_ns[i] >= schedule->range.first_ns &&
            samples->time_ns[i] <= schedule->range.last_ns)
            vector_push(&threads[threads[samples->thread[i]].last].samples,
                        {samples->time_ns[i], samples->stack[i]});
    vector_for_each (thread, &schedule->threads)
        moments_put_in_order(&thread->samples);
    schedule->has_samples = source;
}

// Each sample stands for a period of running. The timer's ticks are irregular, so what one cannot
// take because the last was so recent is left over for the next.
static void make_spans_of_samples(struct schedule *schedule, uint32_t id, uint64_t period_ns)
{
    struct scheduled_thread *thread = &schedule->threads.items[id];
    uint32_t off =
        schedule_gap(schedule, id, ACTIVITY_BLOCKED, period_ns ? GAP_NO_SWITCHES : GAP_NOTHING);
    uint32_t running = schedule_gap(schedule, id, ACTIVITY_RUNNING, GAP_NONE);
    struct span_log *log = &thread->spans;
    uint64_t owed_ns = 0;
    log->end_ns = thread->start_ns;
    vector_for_each (sample, &thread->samples) {
        if (!period_ns || sample->time_ns < log->end_ns)
            continue;
        uint64_t end_ns = sample->time_ns + 1;
        uint64_t ns = minimum(owed_ns += period_ns, end_ns - log->end_ns);
        owed_ns -= ns;
        span_log_add(log, end_ns - ns, off, 0);
        span_log_add(log, end_ns, running, 0);
    }
    span_log_add(log, UINT64_MAX, off, 0);
}

struct reading {
    struct schedule *schedule;
    struct cpu_history history;
    struct file_calls files;
    struct id_map release_verdicts; // By a waker's stack: 1 for no, and 2 for yes.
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

// A thread that a signal killed would have gone on, so its end is no finished work either.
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

// Its cause is 0 if it lies outside the schedule.
static struct logged_span describe(struct reading *reading, const struct span *span)
{
    struct schedule *schedule = reading->schedule;
    struct occupant occupant = {0};
    if (span->activity == ACTIVITY_RUNNING)
        cpu_history_add_running(&reading->history, span);
    else if (span->activity == ACTIVITY_READY)
        occupant = cpu_history_add_ready(&reading->history, schedule->model, span);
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
                                               .occupant = occupant.thread, occupant.outsider});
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

static void read_spans(struct schedule *schedule, struct timeline *timeline, span_observer *observe,
                       void *context)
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

void schedule_init(struct schedule *schedule, const struct model *model, struct time_range range,
                   span_observer *observe, void *context)
{
    *schedule = (struct schedule){model, range, .has_switches = timeline_has_switches(model)};
    causes_init(&schedule->causes, model);
    CLEANUP(timeline_deinit) struct timeline timeline;
    timeline_init(&timeline, model, &schedule->causes.places.texts);
    list_threads(schedule, &timeline);
    list_losses(schedule);
    uint32_t source = choose_source(model);
    list_samples(schedule, source);
    if (schedule->has_switches) {
        read_spans(schedule, &timeline, observe, context);
        return;
    }
    const struct model_source *timer = &model->sources.items[source];
    for (uint32_t id = 1; id < schedule->threads.count; id++)
        make_spans_of_samples(schedule, id, timer->is_timer ? timer->period : 0);
}

void schedule_finish(struct schedule *schedule)
{
    causes_settle_locks(&schedule->causes);
    vector_for_each (lock, &schedule->causes.locks)
        moments_put_in_order(&lock->releases);
}
