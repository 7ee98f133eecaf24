#include "model/timeline.h"

#include "base/numbers.h"

// An exec ends every thread of the process, and the one that called it goes on under the pid.
static void join_lives(struct timeline *timeline, const struct model *model)
{
    CLEANUP(id_map_deinit) struct id_map next_by_tid = {0};
    struct life *lives = timeline->lives.items;
    for (uint32_t id = (uint32_t)model->threads.count - 1; id > 0; id--) {
        const struct model_thread *thread = &model->threads.items[id];
        uint32_t pid = model->processes.items[thread->process].pid;
        uint32_t next = id_map_get(&next_by_tid, 0, thread->tid);
        uint32_t next_program = id_map_get(&next_by_tid, 0, pid);
        if (next && thread_becomes(thread, &model->threads.items[next])) {
            lives[id].last = lives[next].last;
            lives[id].next = next;
        } else {
            lives[id] = (struct life){id, .end_ns = thread->end_ns ?: model->duration_ns};
            if (!thread->end_ns && next_program &&
                model->threads.items[next_program].process != thread->process)
                lives[id].end_ns = model->threads.items[next_program].start_ns;
        }
        lives[lives[id].last].start_ns = thread->start_ns;
        lives[lives[id].last].current = id;
        *id_map_slot(&next_by_tid, 0, thread->tid) = id;
    }
}

static void close_span(struct timeline *timeline, struct life *life, uint64_t time_ns)
{
    life->span.end_ns = maximum(life->span.start_ns, minimum(time_ns, life->end_ns));
    timeline->ready[timeline->count++] = life->span;
}

static void change(struct timeline *timeline, struct life *life, enum thread_activity activity,
                   uint64_t time_ns, uint32_t cpu)
{
    close_span(timeline, life, time_ns);
    life->span = (struct span){life->last, activity, life->span.end_ns, .cpu = cpu};
}

static void note_waker(struct span *span, const struct span *from)
{
    span->waker = from->waker;
    span->waker_kind = from->waker_kind;
    span->waker_tid = from->waker_tid;
    span->waker_stack = from->waker_stack;
}

static void note_sleep(struct span *span, const struct span *from)
{
    span->stack = from->stack;
    span->ending = from->ending;
    span->state = from->state;
    span->kernel_function = from->kernel_function;
}

// What a thread was doing before its first step follows from that step.
static void begin(struct timeline *timeline, struct life *life, const struct step *step)
{
    enum thread_activity activity = ACTIVITY_RUNNING;
    if (step->kind == STEP_IN)
        activity = life->start_ns || timeline->has_wakeups ? ACTIVITY_READY : ACTIVITY_BLOCKED;
    else if (step->kind == STEP_FOUND_BLOCKED || (step->kind == STEP_WAKEUP && !life->start_ns))
        activity = ACTIVITY_BLOCKED;
    life->begun = true;
    life->span = (struct span){life->last, activity, life->start_ns, .cpu = step->details.cpu};
    if (activity == ACTIVITY_BLOCKED)
        note_sleep(&life->span, &step->details);
}

static void switch_in(struct timeline *timeline, struct life *life, const struct step *step)
{
    struct span *span = &life->span;
    if (span->activity == ACTIVITY_BLOCKED && life->woken_early) {
        note_waker(span, &life->early);
        change(timeline, life, ACTIVITY_READY, span->start_ns, span->cpu);
    }
    // /proc shows a thread that waits for a CPU as it shows one that has it.
    if (span->activity == ACTIVITY_RUNNING && span->cpu == EVENT_NO_CPU)
        span->activity = ACTIVITY_READY;
    const struct wait_object *object = take_pointer(life->next_object);
    if (span->activity == ACTIVITY_READY) {
        span->cpu = step->details.cpu;
        span->object = object && object->delays_cpu ? object : NULL;
    }
    life->woken_early = false;
    change(timeline, life, ACTIVITY_RUNNING, step->time_ns, step->details.cpu);
}

static void note_object(struct life *life, const struct step *step)
{
    const struct wait_object *object = step->details.object;
    if (step->kind == STEP_LOCK_TAKEN)
        life->kernel_lock = object == life->kernel_lock ? NULL : life->kernel_lock;
    else if (object && object->is_kernel_lock)
        life->kernel_lock = object;
    else if (object && !object->delays_cpu && life->span.activity == ACTIVITY_BLOCKED)
        life->span.object = life->span.object ?: object; // The recorder found it already blocked.
    else
        life->next_object = object;
}

static void take_step(struct timeline *timeline, struct life *life, const struct step *step)
{
    if (!life->begun && step->kind != STEP_WAIT_ON && step->kind != STEP_LOCK_TAKEN)
        begin(timeline, life, step);
    struct span *span = &life->span;
    switch (step->kind) {
    case STEP_IN:
        switch_in(timeline, life, step);
        break;
    case STEP_PREEMPTED:
    case STEP_BLOCKED:
        if (span->activity == ACTIVITY_RUNNING)
            span->cpu = step->details.cpu;
        change(timeline, life, step->kind == STEP_BLOCKED ? ACTIVITY_BLOCKED : ACTIVITY_READY,
               step->time_ns, step->details.cpu);
        span->preempted = step->kind == STEP_PREEMPTED;
        note_sleep(span, &step->details);
        const struct wait_object *object = take_pointer(life->next_object);
        if (step->kind == STEP_BLOCKED)
            span->object = life->kernel_lock ?: object && !object->delays_cpu ? object : NULL;
        break;
    case STEP_WAKEUP:
        life->woken_early = span->activity == ACTIVITY_RUNNING;
        note_waker(span->activity == ACTIVITY_BLOCKED ? span : &life->early, &step->details);
        if (span->activity == ACTIVITY_BLOCKED)
            change(timeline, life, ACTIVITY_READY, step->time_ns, span->cpu);
        break;
    case STEP_WAIT_ON:
    case STEP_LOCK_TAKEN:
        note_object(life, step);
        break;
    case STEP_FOUND_BLOCKED:
    case STEP_FOUND_READY:
        break;
    }
}

bool timeline_has_switches(const struct model *model)
{
    return model->switches.count || model->extract.has_spans ||
           steps_are_defined(model, STEP_BLOCKED);
}

bool timeline_has_wakeups(const struct model *model)
{
    return steps_are_defined(model, STEP_WAKEUP);
}

void timeline_init(struct timeline *timeline, const struct model *model, struct string_pool *texts)
{
    *timeline = (struct timeline){.has_wakeups = timeline_has_wakeups(model), .has_steps = true};
    vector_slot(&timeline->lives, model->threads.count - 1);
    join_lives(timeline, model);
    steps_init(&timeline->steps, model, texts);
    timeline->stored = (struct span_feed){model, {texts}};
}

void timeline_deinit(struct timeline *timeline)
{
    steps_deinit(&timeline->steps);
    span_feed_deinit(&timeline->stored);
    vector_deinit(&timeline->lives);
}

// The kernel reports tid 0 for an idle CPU, and -1 for a thread that has exited.
static bool is_thread(const struct timeline *timeline, uint32_t id)
{
    uint32_t tid = timeline->steps.model->threads.items[id].tid;
    return tid && tid != UINT32_MAX;
}

static void close_life(struct timeline *timeline, uint32_t id)
{
    struct life *life = &timeline->lives.items[id];
    // The thread started, and was never switched out.
    if (!life->begun && life->last == id && life->start_ns && is_thread(timeline, id))
        begin(timeline, life, &(struct step){STEP_FOUND_READY, .details.cpu = EVENT_NO_CPU});
    if (life->begun)
        close_span(timeline, life, life->end_ns);
}

static const struct span *next_of_life(struct timeline *timeline)
{
    const struct kept_spans *kept = timeline->stored.model->kept_spans;
    if (kept)
        return timeline->spans_read < kept->all.count ? &kept->all.items[timeline->spans_read]
                                                      : NULL;
    if (timeline->stored.model->extract.has_spans)
        return span_feed_next(&timeline->stored);
    while (timeline->next == timeline->count) {
        timeline->next = timeline->count = 0;
        struct step step;
        if (timeline->has_steps && (timeline->has_steps = steps_next(&timeline->steps, &step))) {
            struct life *life = &timeline->lives.items[timeline->lives.items[step.thread].last];
            if (is_thread(timeline, step.thread) && step.time_ns <= life->end_ns)
                take_step(timeline, life, &step);
        } else if (timeline->closed_lives + 1 < timeline->lives.count) {
            close_life(timeline, ++timeline->closed_lives);
        } else {
            return NULL;
        }
    }
    return &timeline->ready[timeline->next++];
}

const struct span *timeline_next(struct timeline *timeline)
{
    const struct span *span = timeline->rest.thread ? &timeline->rest : next_of_life(timeline);
    timeline->spans_read += span && span != &timeline->rest;
    if (!span || !span->thread || !timeline->splits_at_exec)
        return span;
    const struct model_thread *threads = timeline->stored.model->threads.items;
    struct life *lives = timeline->lives.items;
    uint32_t *current = &lives[lives[span->thread].last].current, next;
    while ((next = lives[*current].next) && threads[next].start_ns <= span->start_ns)
        *current = next;
    timeline->piece = *span;
    timeline->piece.thread = *current;
    timeline->rest = (struct span){0};
    // A wait stays whole, so that it is counted once.
    if (next && threads[next].start_ns < timeline->piece.end_ns &&
        timeline->piece.activity == ACTIVITY_RUNNING) {
        timeline->rest = timeline->piece;
        timeline->rest.start_ns = timeline->piece.end_ns = threads[next].start_ns;
    }
    return &timeline->piece;
}

void kept_spans_init(struct kept_spans *kept, struct model *model)
{
    *kept = (struct kept_spans){0};
    CLEANUP(timeline_deinit) struct timeline timeline;
    timeline_init(&timeline, model, &kept->texts);
    bool has_switches = timeline_has_switches(model);
    for (const struct span *span; has_switches && (span = timeline_next(&timeline));)
        vector_push(&kept->all, *span);
    model->kept_spans = kept;
}

void kept_spans_deinit(struct kept_spans *kept)
{
    vector_deinit(&kept->all);
    string_pool_deinit(&kept->texts);
}
