#include "analysis/withhold/parts.h"
#include "base/memory.h"
#include "base/text.h"
#include "select/unknown_targets.h"

static void find_shown(struct withholding *withholding)
{
    const struct model *model = withholding->model;
    const struct selection *selection = withholding->selection;
    bool *shown = withholding->shown_threads;
    vector_for_each (sample, &withholding->selection->samples)
        shown[model->samples.thread[*sample]] = true;
    bool needs_samples = selection->narrows & ~(NARROWS_TIME | NARROWS_TASKS);
    for (uint32_t id = 1; id < model->threads.count; id++) {
        shown[id] |= !needs_samples && selection_has_life(selection, id);
        withholding->shown_processes[model->threads.items[id].process] |= shown[id];
    }

    // A fork and an exec each make a new entry, which hides nothing if its pid and name are shown.
    CLEANUP(id_map_deinit) struct id_map pids = {0}, names = {0};
    for (uint32_t id = 1; id < model->processes.count; id++) {
        if (withholding->shown_processes[id]) {
            id_map_number(&pids, 0, model->processes.items[id].pid);
            id_map_number(&names, 0, (uintptr_t)model->processes.items[id].name);
        }
    }
    withholding->hides_processes = selection->narrows & NARROWS_TASKS;
    vector_for_each (process, &model->processes)
        withholding->hides_processes |=
            process->pid && !(id_map_get(&pids, 0, process->pid) &&
                              id_map_get(&names, 0, (uintptr_t)process->name));
}

// These notes say only what could not be recorded, and other code looks for them.
static bool is_about_the_machine(const char *note)
{
    return text_starts_with(note, INTERRUPTS_NOT_TIMED) || text_starts_with(note, PMC_NOT_READ) ||
           text_starts_with(note, FOLLOWER_CUT_OFF);
}

static void withhold_incidents(const struct withholding *withholding)
{
    struct model *model = withholding->model;
    size_t kept = 0;
    bool has_told = false;
    vector_for_each (incident, &model->incidents) {
        if (incident->thread &&
            !selection_has_thread(withholding->selection, (uint32_t)incident->thread))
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

// A remark's suggestions name what the filter leaves out, so they are removed.
static void withhold_suggestions(struct model *model)
{
    vector_for_each (remark, &model->remarks) {
        const char *suggestion = strchr(*remark, ';');
        if (suggestion && text_starts_with(*remark, UNKNOWN_TARGET_REMARK))
            *remark = arena_format(&model->arena, "%.*s", (int)(suggestion - *remark), *remark);
    }
}

void withhold_from_model(struct model *model, const struct selection *selection,
                         bool with_arguments)
{
    AUTO_FREE bool *threads = allocate(model->threads.count, sizeof(*threads));
    AUTO_FREE bool *processes = allocate(model->processes.count, sizeof(*processes));
    struct withholding withholding = {model, selection, threads, processes};
    find_shown(&withholding);
    // An extract was already withheld for its own filter, so only the new filter counts.
    bool narrows = filter_narrows(selection->filter);
    withholding.hides_processes &= narrows;
    if (narrows || !model->extract.lacks_arguments)
        withhold_target(&withholding, with_arguments);
    for (size_t id = 0; id < model->processes.count; id++)
        if (!with_arguments || (narrows && !processes[id]))
            model->processes.items[id].command = NULL;
    if (!narrows)
        return;
    withhold_suggestions(model);
    withhold_counters(&withholding);
    withhold_incidents(&withholding);
    withhold_programs(&withholding);
    vector_retain(property, &model->properties,
                  !text_equal(property->name, PROPERTY_COMMAND_PID) ||
                      model_shows_id(model, (uint32_t)strtoul(property->value, NULL, 10)));
}
