// A program is named only if it was there in the selected threads, times and CPUs.
//
// The rows that a filter selects can refer to others. A thread's waits go by the last program that
// it ran, and a wake-up has two ends, of which one may be on another CPU or after --to.
#include "analysis/waits/groups.h"
#include "analysis/withhold/parts.h"
#include "base/memory.h"

struct programs {
    struct model *model;
    const struct sample_filter *filter;
    // By the id of a thread, of which an exec makes a new one.
    uint32_t *before_exec;
    bool *is_named;
};

static void link_execs(const struct programs *programs)
{
    const struct model_thread *threads = programs->model->threads.items;
    CLEANUP(id_map_deinit) struct id_map last_by_tid = {0};
    for (uint32_t id = 1; id < programs->model->threads.count; id++) {
        uint32_t *last = id_map_slot(&last_by_tid, 0, threads[id].tid);
        if (thread_becomes(&threads[*last], &threads[id]))
            programs->before_exec[id] = *last;
        *last = id;
    }
}

static void find_in_span(void *context, const struct span *whole)
{
    const struct programs *programs = context;
    struct span span = *whole;
    if (!span_narrow(&span, programs->model, programs->filter))
        return;
    for (uint32_t id = span.thread; id; id = programs->before_exec[id]) {
        uint64_t start_ns = programs->model->threads.items[id].start_ns;
        programs->is_named[id] |= start_ns < span.end_ns || start_ns <= span.start_ns;
        if (start_ns <= span.start_ns)
            break;
    }
}

static void find_on_cpus(struct programs *programs)
{
    const struct model *model = programs->model;
    if (timeline_has_switches(model)) {
        CLEANUP(string_pool_deinit) struct string_pool texts = {0};
        timeline_walk(model, &texts, find_in_span, programs);
    }
    vector_for_each (interval, &model->pmc.intervals)
        programs->is_named[interval->thread] |= ids_allow(&programs->filter->cpus, interval->cpu);
    CLEANUP(event_stream_deinit) struct event_stream stream;
    model_stream_events(model, programs->filter->from_ns, &stream);
    for (const struct stream_event *event; (event = event_stream_next(&stream));) {
        bool *is_named = &programs->is_named[event->context.thread];
        // A wake-up is the woken thread's event, but it has the waker's CPU.
        *is_named = *is_named ||
                    (filter_allows(programs->filter, event->context.cpu, event->context.time_ns) &&
                     !event_type_is_wakeup(event->type));
    }
}

static void find_named(struct programs *programs, const bool *shown_threads)
{
    const struct model *model = programs->model;
    const struct sample_filter *filter = programs->filter;
    if (filter->cpus.count)
        find_on_cpus(programs);
    for (uint32_t id = 0; id < model->threads.count; id++) {
        bool is_on_cpus = !filter->cpus.count || programs->is_named[id];
        programs->is_named[id] =
            shown_threads[id] || (is_on_cpus && filter_allows_life(filter, model, id));
    }
}

static void mask_others(const struct programs *programs)
{
    struct model *model = programs->model;
    model->mask = allocate(1, sizeof(*model->mask));
    model->mask->admits_unlisted = !filter_names_tasks(programs->filter);
    for (uint32_t id = 1; id < model->threads.count; id++) {
        const struct model_thread *thread = &model->threads.items[id];
        (programs->is_named[id] ? event_mask_admit : event_mask_exclude)(
            model->mask, model->processes.items[thread->process].pid, thread->tid, thread->name);
    }
}

// Each takes the name that its thread had before the exec, if that can be shown.
static void rename_others(const struct programs *programs)
{
    struct model *model = programs->model;
    const char *other = string_pool_intern(&model->names, OTHER_NAME);
    AUTO_FREE bool *is_settled = allocate(model->processes.count, sizeof(*is_settled));
    is_settled[0] = true;
    for (uint32_t id = 1; id < model->threads.count; id++)
        is_settled[model->threads.items[id].process] |= programs->is_named[id];
    for (uint32_t id = 1; id < model->threads.count; id++) {
        struct model_thread *thread = &model->threads.items[id];
        if (programs->is_named[id] || !thread->tid)
            continue;
        const struct model_thread *before =
            programs->before_exec[id] ? &model->threads.items[programs->before_exec[id]] : NULL;
        thread->name = before ? before->name : other;
        if (!is_settled[thread->process])
            model->processes.items[thread->process].name =
                before ? model->processes.items[before->process].name : other;
        is_settled[thread->process] = true;
    }
}

void withhold_programs(const struct withholding *withholding)
{
    struct model *model = withholding->model;
    AUTO_FREE uint32_t *before_exec = allocate(model->threads.count, sizeof(*before_exec));
    AUTO_FREE bool *is_named = allocate(model->threads.count, sizeof(*is_named));
    struct programs programs = {model, withholding->filter, before_exec, is_named};
    link_execs(&programs);
    find_named(&programs, withholding->shown_threads);
    mask_others(&programs);
    rename_others(&programs);
}
