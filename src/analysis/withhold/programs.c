// A program is named only if it was there in the selected threads, times and CPUs.
//
// The rows that a filter selects can refer to others. A thread's waits go by the last program that
// it ran, and a wake-up has two ends, of which one may be on another CPU or after --to.
#include "analysis/withhold/parts.h"
#include "base/memory.h"
#include "select/events.h"
#include "select/spans.h"

struct programs {
    struct model *model;
    const struct selection *selection;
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

static void find_in_span(const struct programs *programs, const struct span *span)
{
    for (uint32_t id = span->thread; id; id = programs->before_exec[id]) {
        uint64_t start_ns = programs->model->threads.items[id].start_ns;
        programs->is_named[id] |= start_ns < span->end_ns || start_ns <= span->start_ns;
        if (start_ns <= span->start_ns)
            break;
    }
}

static void find_on_cpus(struct programs *programs)
{
    const struct model *model = programs->model;
    if (timeline_has_switches(model)) {
        CLEANUP(string_pool_deinit) struct string_pool texts = {0};
        CLEANUP(selected_spans_deinit) struct selected_spans spans;
        selected_spans_init(&spans, programs->selection, &texts);
        for (const struct span *span; (span = selected_spans_next(&spans));)
            find_in_span(programs, span);
    }
    vector_for_each (interval, &model->pmc.intervals)
        programs->is_named[interval->thread] |=
            selection_has_cpu(programs->selection, interval->cpu);
    CLEANUP(selected_events_deinit) struct selected_events events;
    selected_events_init(&events, programs->selection, NULL, 0);
    // A wake-up is the woken thread's event, but it has the waker's CPU.
    for (const struct stream_event *event; (event = selected_events_next_event(&events));)
        programs->is_named[event->context.thread] |= !event_type_is_wakeup(event->type);
}

static void find_named(struct programs *programs, const bool *shown_threads)
{
    const struct model *model = programs->model;
    bool names_cpus = programs->selection->narrows & NARROWS_CPUS;
    if (names_cpus)
        find_on_cpus(programs);
    for (uint32_t id = 0; id < model->threads.count; id++) {
        bool is_on_cpus = !names_cpus || programs->is_named[id];
        programs->is_named[id] =
            shown_threads[id] || (is_on_cpus && selection_has_life(programs->selection, id));
    }
}

static void mask_others(const struct programs *programs)
{
    struct model *model = programs->model;
    model->mask = model->mask ?: allocate(1, sizeof(*model->mask));
    model->mask->admits_unlisted = !(programs->selection->narrows & NARROWS_TASKS);
    for (uint32_t id = 1; id < model->threads.count; id++) {
        const struct model_thread *thread = &model->threads.items[id];
        (programs->is_named[id] ? event_mask_admit : event_mask_exclude)(
            model->mask, model->processes.items[thread->process].pid, thread->tid, thread->name);
    }
}

void withhold_from_live_model(struct model *model, const struct selection *selection)
{
    if (!(selection->narrows & NARROWS_TASKS))
        return;
    struct event_mask *mask = model->mask = model->mask ?: allocate(1, sizeof(*model->mask));
    for (; mask->judged_threads < model->threads.count; mask->judged_threads++) {
        struct thread_names names = model_thread_names(model, mask->judged_threads);
        if (selection_has_thread(selection, mask->judged_threads))
            event_mask_admit(mask, names.pid, names.tid, names.thread);
    }
}

// Renames each hidden thread and program to its name before the exec, or else to OTHER_NAME.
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
    struct programs programs = {model, withholding->selection, before_exec, is_named};
    link_execs(&programs);
    find_named(&programs, withholding->shown_threads);
    mask_others(&programs);
    rename_others(&programs);
}
