#include "analysis/withhold/parts.h"
#include "base/memory.h"
#include "base/text.h"

static bool lives_within(const struct model_thread *thread, const struct sample_filter *filter)
{
    return (!thread->end_ns || thread->end_ns >= filter->from_ns) &&
           (!filter->has_to || thread->start_ns < filter->to_ns);
}

static void find_shown(struct withholding *withholding)
{
    const struct model *model = withholding->model;
    const struct sample_filter *filter = withholding->filter;
    bool *shown = withholding->shown_threads;
    vector_for_each (sample, &withholding->selection->samples)
        shown[model->samples.thread[*sample]] = true;
    bool needs_samples =
        filter->cpus.count || filter->modes || filter->source || filter->modules.count;
    for (uint32_t id = 1; id < model->threads.count; id++) {
        const struct model_thread *thread = &model->threads.items[id];
        shown[id] |= !needs_samples && filter_allows_thread(filter, model, id) &&
                     lives_within(thread, filter);
        withholding->shown_processes[thread->process] |= shown[id];
    }

    // An exec makes a new entry for the same process.
    CLEANUP(id_map_deinit) struct id_map pids = {0};
    for (uint32_t id = 1; id < model->processes.count; id++)
        if (withholding->shown_processes[id])
            id_map_number(&pids, 0, model->processes.items[id].pid);
    withholding->hides_processes = filter_names_tasks(filter);
    vector_for_each (process, &model->processes)
        withholding->hides_processes |= process->pid && !id_map_get(&pids, 0, process->pid);
}

// These say only what could not be recorded, and other code looks for them.
static bool is_about_the_machine(const char *note)
{
    return text_starts_with(note, INTERRUPTS_NOT_TIMED) || text_starts_with(note, PMC_NOT_READ);
}

static void withhold_incidents(const struct withholding *withholding)
{
    struct model *model = withholding->model;
    size_t kept = 0;
    bool has_told = false;
    vector_for_each (incident, &model->incidents) {
        if (incident->thread &&
            !filter_allows_thread(withholding->filter, model, (uint32_t)incident->thread))
            continue;
        if (!withholding->shown_threads[incident->thread])
            incident->thread = 0;
        if (incident->kind == INCIDENT_NOTE && withholding->hides_processes &&
            !is_about_the_machine(incident->text)) {
            if (has_told)
                continue;
            has_told = true;
            *incident =
                (struct trace_incident){0, INCIDENT_NOTE, INCIDENT_NO_CPU, .text = NOTES_WITHHELD};
        }
        model->incidents.items[kept++] = *incident;
    }
    model->incidents.count = kept;
}

// A thread's waits go by the last program that it ran, which may be one after --to.
static void withhold_later_programs(struct model *model, const struct sample_filter *filter)
{
    CLEANUP(id_map_deinit) struct id_map earlier = {0};
    for (uint32_t id = 1; filter->has_to && id < model->threads.count; id++) {
        struct model_thread *thread = &model->threads.items[id];
        uint32_t before = id_map_get(&earlier, 0, thread->tid);
        if (thread->start_ns < filter->to_ns) {
            *id_map_slot(&earlier, 0, thread->tid) = id;
        } else if (before) {
            thread->name = model->threads.items[before].name;
            thread->process = model->threads.items[before].process;
        }
    }
}

static void mask_other_threads(struct model *model, const struct sample_filter *filter)
{
    model->mask = allocate(1, sizeof(*model->mask));
    for (uint32_t id = 1; id < model->threads.count; id++) {
        const struct model_thread *thread = &model->threads.items[id];
        if (filter_allows_thread(filter, model, id))
            event_mask_admit(model->mask, model->processes.items[thread->process].pid, thread->tid,
                             thread->name);
    }
}

void withhold_from_model(struct model *model, const struct selection *selection,
                         const struct sample_filter *filter, bool with_arguments)
{
    AUTO_FREE bool *threads = allocate(model->threads.count, sizeof(*threads));
    AUTO_FREE bool *processes = allocate(model->processes.count, sizeof(*processes));
    struct withholding withholding = {model, selection, filter, threads, processes};
    find_shown(&withholding);
    withholding.hides_processes &= selection->is_filtered;
    withhold_target(&withholding, with_arguments);
    if (!selection->is_filtered)
        return;
    withhold_counters(&withholding);
    withhold_incidents(&withholding);
    withhold_later_programs(model, filter);
    if (filter_names_tasks(filter))
        mask_other_threads(model, filter);
}
