#include "analysis/path/schedule.h"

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

// A trace without the threads' parents still has the processes' parents. If the parent process has
// only one thread, that thread is the parent.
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

// Returns the first timer source that has samples, or else the first source that has any.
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

// Each sample stands for one period of running. Ticks are irregular, so any time that does not fit
// since the previous sample is carried over to the next.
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
        schedule_read_spans(schedule, &timeline, observe, context);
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
