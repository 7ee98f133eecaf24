#include "model/scheduler_steps.h"

#include "base/numbers.h"
#include "base/text.h"

static const struct {
    const char *name;
    enum step_kind kind;
    unsigned field_count, text_count; // The texts come first.
} known_types[] = {
    {EVENT_SWITCH_IN, STEP_IN},          {EVENT_SWITCH_OUT, STEP_BLOCKED, 1, 1},
    {EVENT_WAKEUP, STEP_WAKEUP, 3, 2},   {EVENT_THREAD_STATE, STEP_FOUND_BLOCKED, 2, 2},
    {EVENT_WAIT_ON, STEP_WAIT_ON, 4, 2}, {EVENT_LOCK_WAIT, STEP_LOCK_TAKEN, 6, 2},
};

// A program can name its provider like the kernel's, but only programs' events have a level.
static struct step_type recognise(const struct event_type *type)
{
    if (!type->name || type->level || !text_equal(type->provider, KERNEL_PROVIDER))
        return (struct step_type){0};
    for (size_t i = 0; i < ARRAY_COUNT(known_types); i++) {
        bool known = text_equal(type->name, known_types[i].name) &&
                     type->field_count >= known_types[i].field_count;
        for (unsigned field = 0; known && field < known_types[i].text_count; field++)
            known = type->fields[field].kind == FIELD_TEXT;
        if (known)
            return (struct step_type){true, known_types[i].kind};
    }
    return (struct step_type){0};
}

bool event_type_makes_steps(const struct event_type *type)
{
    return recognise(type).known;
}

bool event_type_makes_step(const struct event_type *type, enum step_kind kind)
{
    struct step_type step = recognise(type);
    return step.known && step.kind == kind;
}

bool steps_are_defined(const struct model *model, enum step_kind kind)
{
    vector_for_each (type, &model->event_types.by_id)
        if (event_type_makes_step(type, kind))
            return true;
    return false;
}

void steps_init(struct steps *steps, const struct model *model, struct string_pool *texts)
{
    *steps = (struct steps){model, texts, .objects = {texts}};
    vector_for_each (type, &model->event_types.by_id)
        vector_push(&steps->types, recognise(type));
    event_feed_init(&steps->feed, model, false);
}

void steps_deinit(struct steps *steps)
{
    event_feed_deinit(&steps->feed);
    vector_deinit(&steps->types);
    wait_objects_deinit(&steps->objects);
    vector_deinit(&steps->text);
    vector_deinit(&steps->last_samples);
}

static const char *keep(struct steps *steps, unsigned field, struct event_value value)
{
    const char **recent = &steps->recent[field];
    if (!value.size)
        return NULL;
    if (*recent && strlen(*recent) == value.size && memcmp(*recent, value.data, value.size) == 0)
        return *recent;
    steps->text.count = 0;
    buffer_append(&steps->text, value.data, value.size);
    return *recent = string_pool_intern(steps->texts, buffer_text(&steps->text));
}

static void read_event(struct steps *steps, const struct stream_event *event, enum step_kind kind,
                       struct step *ret)
{
    *ret = (struct step){kind, event->context.thread, event->context.time_ns,
                         .details.cpu = event->context.cpu};
    struct span *details = &ret->details;
    if (kind == STEP_WAKEUP) {
        details->waker = keep(steps, 0, event->values[0]);
        details->waker_kind = keep(steps, 1, event->values[1]);
        details->waker_tid = (uint32_t)event->values[2].number;
        details->waker_stack = event->context.stack;
    } else if (kind == STEP_WAIT_ON || kind == STEP_LOCK_TAKEN) {
        details->object = wait_objects_keep(&steps->objects, event->values);
    } else if (kind != STEP_IN) {
        details->stack = event->context.stack;
        details->ending = event->context.ending;
        details->state = keep(steps, 2, event->values[0]);
        if (event->type->field_count > 1 && event->type->fields[1].kind == FIELD_TEXT)
            details->kernel_function = keep(steps, 3, event->values[1]);
        if (details->state && text_equal(details->state, STATE_READY))
            ret->kind = kind == STEP_BLOCKED ? STEP_PREEMPTED : STEP_FOUND_READY;
    }
}

static bool samples_switches(const struct model_source *source)
{
    return text_starts_with(source->name, "sched:sched_switch") ||
           text_starts_with(source->name, "context-switches") || text_equal(source->name, "cs");
}

// If perf sampled each switch too, the sample comes just before it, and has its stack.
static void read_switch(struct steps *steps, const struct trace_context_switch *row,
                        struct step *ret)
{
    static const enum step_kind kinds[SWITCH_KIND_LIMIT] = {
        [SWITCH_IN] = STEP_IN, [SWITCH_OUT] = STEP_BLOCKED, [SWITCH_PREEMPTED] = STEP_PREEMPTED};
    const struct model_samples *samples = &steps->model->samples;
    for (size_t i; (i = steps->next_sample) < samples->count && samples->time_ns[i] <= row->time_ns;
         steps->next_sample++)
        if (samples_switches(&steps->model->sources.items[samples->source[i]]))
            *vector_slot(&steps->last_samples, samples->thread[i]) = (unsigned)i + 1;

    *ret = (struct step){kinds[row->kind], (uint32_t)row->thread, row->time_ns,
                         .details.cpu = (uint32_t)minimum(row->cpu, (uint64_t)EVENT_NO_CPU)};
    unsigned *sample = vector_slot(&steps->last_samples, row->thread);
    if (*sample && row->kind == SWITCH_OUT) {
        ret->details.stack = samples->stack[*sample - 1];
        ret->details.ending = samples->ending[*sample - 1];
    }
    *sample = 0;
}

bool steps_next(struct steps *steps, struct step *ret)
{
    if (steps->next_switch < steps->model->switches.count) {
        read_switch(steps, &steps->model->switches.items[steps->next_switch++], ret);
        return true;
    }
    while (event_feed_next(&steps->feed) != FEED_END) {
        const struct stream_event *event = steps->feed.event;
        if (event && event->type_id < steps->types.count &&
            steps->types.items[event->type_id].known) {
            read_event(steps, model_mask_event(steps->model, event),
                       steps->types.items[event->type_id].kind, ret);
            return true;
        }
    }
    return false;
}
