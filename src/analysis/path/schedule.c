#include "analysis/path/schedule.h"

#include "analysis/path/cpu_history.h"
#include "base/numbers.h"
#include "select/selection.h"

// A process tells its parent of its exit only once its memory is freed.
#define LONGEST_EXIT_NS (10 * NS_PER_SECOND)

void schedule_deinit(struct schedule *schedule)
{
    vector_for_each (thread, &schedule->threads) {
        vector_deinit(&thread->spans);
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
        if (life->last == id && tid && tid != UINT32_MAX)
            vector_push(&starts, {life->start_ns, tid, id});
    }
    moments_put_in_order(&starts);
    vector_for_each (start, &starts) {
        uint32_t *latest = id_map_slot(&schedule->latest_by_tid, 0, start->what);
        threads[start->who].earlier = *latest;
        *latest = start->who;
    }
    for (uint32_t id = 1; id < model->threads.count; id++) {
        const struct model_thread *thread = &model->threads.items[id];
        if (thread->parent_tid && thread->start_ns && model_shows_id(model, thread->parent_tid))
            threads[threads[id].last].parent =
                schedule_find_thread(schedule, thread->parent_tid, thread->start_ns);
    }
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
    uint32_t off = schedule_gap(schedule, id, ACTIVITY_BLOCKED, GAP_NO_SWITCHES);
    uint32_t running = schedule_gap(schedule, id, ACTIVITY_RUNNING, GAP_NONE);
    uint64_t owed_ns = 0, covered_ns = thread->start_ns;
    vector_push(&thread->spans, {covered_ns, off});
    vector_for_each (sample, &thread->samples) {
        if (!period_ns || sample->time_ns < covered_ns)
            continue;
        uint64_t ns = minimum(owed_ns += period_ns, sample->time_ns + 1 - covered_ns);
        owed_ns -= ns;
        covered_ns = sample->time_ns + 1;
        vector_push(&thread->spans, {covered_ns - ns, running});
        vector_push(&thread->spans, {covered_ns, off});
    }
}

static uint32_t cause_of(struct schedule *schedule, struct scheduled_thread *thread,
                         const struct cause_key *key)
{
    uint32_t *recent = &thread->recent_causes[key->activity];
    if (memcmp(&schedule_cause(schedule, *recent)->key, key, sizeof(*key)) != 0)
        *recent = causes_number(&schedule->causes, key);
    return *recent;
}

// A thread cannot leave a CPU twice without getting one, nor get one twice.
static void judge_last_span(struct schedule *schedule, const struct span *next)
{
    struct scheduled_thread *thread = &schedule->threads.items[next->thread];
    struct moment *last = vector_last(&thread->spans);
    const struct cause_key *key = &schedule_cause(schedule, last->what)->key;
    bool lacks_switch =
        next->activity == ACTIVITY_BLOCKED || next->preempted
            ? key->activity != ACTIVITY_RUNNING
            : next->activity == ACTIVITY_RUNNING && key->activity == ACTIVITY_RUNNING;
    if (next->start_ns > thread->covered_ns) {
        uint32_t gap = schedule_gap(schedule, next->thread, ACTIVITY_BLOCKED, GAP_UNRECORDED);
        vector_push(&thread->spans, {thread->covered_ns, gap});
    } else if (lacks_switch && last->time_ns < next->start_ns &&
               !schedule->model->extract.narrows) {
        *last = (struct moment){last->time_ns,
                                schedule_gap(schedule, next->thread, key->activity, GAP_LOST)};
    }
}

static uint32_t add_span(struct schedule *schedule, const struct span *span,
                         struct occupant occupant)
{
    struct scheduled_thread *thread = &schedule->threads.items[span->thread];
    struct cause_key key = {span->thread, .activity = (uint8_t)span->activity,
                            .occupant = occupant.thread, occupant.outsider};
    uint32_t waker = 0;
    if (span->activity == ACTIVITY_BLOCKED) {
        waker = span->waker_tid ? schedule_find_thread(schedule, span->waker_tid, span->end_ns) : 0;
        waker = waker == span->thread ? 0 : waker;
        key = (struct cause_key){span->thread,
                                 span->stack,
                                 ACTIVITY_BLOCKED,
                                 (uint8_t)span->ending,
                                 .has_recorded_waker = waker,
                                 .object = span->object,
                                 span->state,
                                 span->kernel_function,
                                 waker ? NULL : span->waker,
                                 span->waker_kind};
    }
    uint32_t cause = cause_of(schedule, thread, &key), lock = schedule_cause(schedule, cause)->lock;
    if (lock && span->waker_tid)
        vector_push(&schedule->causes.locks.items[lock].releases,
                    {span->end_ns, span->waker_stack, waker});
    if (thread->spans.count)
        judge_last_span(schedule, span);
    vector_push(&thread->spans, {maximum(span->start_ns, thread->covered_ns), cause, waker});
    thread->covered_ns = maximum(span->end_ns, thread->covered_ns);
    return cause;
}

static void read_spans(struct schedule *schedule, struct timeline *timeline, span_observer *observe,
                       void *context)
{
    AUTO_VECTOR struct cpu_history history = {0};
    for (const struct span *span; (span = timeline_next(timeline));) {
        struct occupant occupant = {0};
        if (span->activity == ACTIVITY_RUNNING)
            cpu_history_add_running(&history, span);
        else if (span->activity == ACTIVITY_READY)
            occupant = cpu_history_add_ready(&history, schedule->model, span);
        if (!span->thread || span->end_ns < schedule->range.first_ns ||
            span->start_ns > schedule->range.last_ns)
            continue;
        uint32_t cause = add_span(schedule, span, occupant);
        if (observe)
            observe(context, span, cause);
    }
    for (uint32_t id = 1; id < schedule->threads.count; id++) {
        struct scheduled_thread *thread = &schedule->threads.items[id];
        bool is_exiting = thread->has_exited && thread->covered_ns == thread->end_ns;
        if (thread->spans.count)
            vector_push(&thread->spans,
                        {thread->covered_ns,
                         is_exiting
                             ? schedule_gap(schedule, id, ACTIVITY_RUNNING, GAP_EXITING)
                             : schedule_gap(schedule, id, ACTIVITY_BLOCKED, GAP_UNRECORDED)});
    }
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
