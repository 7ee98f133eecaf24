#include "analysis/withhold/parts.h"
#include "base/memory.h"
#include "base/target_text.h"
#include "base/text.h"

#define MAX_LISTED 3

static void set_target(struct model *model, const char *target)
{
    const char *kept = string_pool_intern(&model->names, target);
    vector_for_each (property, &model->properties)
        if (text_equal(property->name, "target"))
            property->value = kept;
}

static void withhold_arguments(struct model *model, const char *target)
{
    AUTO_FREE char *cut = text_format("%.*s", (int)target_length_without_arguments(target), target);
    set_target(model, cut);
}

// Whether the first process that has the name of the command's program is shown.
static bool shows_command(const struct withholding *withholding, const char *command)
{
    const struct model *model = withholding->model;
    AUTO_FREE char *program =
        text_format("%.*s", (int)target_length_without_arguments(command), command);
    if (text_ends_with(program, "'"))
        program[strlen(program) - 1] = '\0';
    const char *name = path_base_name(program + (*program == '\''));
    bool is_whole_system = model_is_whole_system(model);
    vector_for_each (thread, &model->threads) {
        const char *candidate = model->processes.items[thread->process].name;
        if (candidate && (thread->start_ns || !is_whole_system) &&
            strncmp(candidate, name, KERNEL_NAME_LENGTH) == 0)
            return withholding->shown_processes[thread->process];
    }
    return false;
}

// Lists the shown processes with the most samples. The caller frees the result.
static char *list_shown_processes(const struct withholding *withholding)
{
    const struct model *model = withholding->model;
    AUTO_FREE uint64_t *scores = allocate(model->processes.count, sizeof(*scores));
    vector_for_each (sample, &withholding->selection->samples)
        scores[model->threads.items[model->samples.thread[*sample]].process]++;
    struct buffer list = {0};
    CLEANUP(id_map_deinit) struct id_map listed = {0};
    for (;;) {
        uint32_t best = 0;
        for (uint32_t id = 1; id < model->processes.count; id++) {
            uint32_t pid = model->processes.items[id].pid;
            if (withholding->shown_processes[id] && pid && !id_map_get(&listed, 0, pid) &&
                (!best || scores[id] >= scores[best]))
                best = id;
        }
        if (!best || listed.count == MAX_LISTED) {
            buffer_append_text(&list, best         ? " and others"
                                      : list.count ? ""
                                                   : "a part of a recording");
            return buffer_text(&list);
        }
        const struct model_process *process = &model->processes.items[best];
        buffer_printf(&list, "%s%s (pid %u)", list.count ? ", " : "", process->name, process->pid);
        id_map_number(&listed, 0, process->pid);
    }
}

void withhold_target(const struct withholding *withholding, bool with_arguments)
{
    struct model *model = withholding->model;
    const char *target = model_property(model, "target");
    if (!target)
        return;
    // A counter log has no processes, and its target is a host.
    bool has_processes = model->threads.count > 1;
    // perf keeps its own command line, unquoted, so the program cannot be told from the rest.
    bool is_perf =
        has_processes && text_starts_with(model_property(model, "recorder") ?: "", "perf ");
    const char *command = is_perf ? NULL : target_command(target);
    bool names_others = has_processes && withholding->hides_processes &&
                        !text_equal(target, TARGET_SYSTEM) &&
                        !text_starts_with(target, TARGET_CGROUP) &&
                        !(command && shows_command(withholding, command));
    if (names_others && command && command != target) {
        set_target(model, TARGET_SYSTEM);
    } else if (names_others || (is_perf && !with_arguments)) {
        AUTO_FREE char *list = list_shown_processes(withholding);
        set_target(model, list);
    } else if (!with_arguments) {
        withhold_arguments(model, target);
    }
}
