// A counter has no pid, but the instance in its path may be the name of a process.
#include <math.h>
#include <stdio.h>

#include "analysis/withhold/parts.h"
#include "base/memory.h"
#include "base/text.h"

// By id, whether a counter has a value in the selection. The caller frees it.
static bool *find_counters_read(const struct selection *selection)
{
    bool *is_read = allocate(selection->model->counters.count + 1, sizeof(*is_read));
    CLEANUP(counter_feed_deinit) struct counter_feed feed = {selection->model};
    for (const struct counter_value *value;
         (value = selection_next_counter_value(selection, &feed));)
        is_read[value->counter] |= !isnan(value->value);
    return is_read;
}

// Of \\Computer\Object(Parent/Instance#Index)\Counter.
struct counter_owner {
    bool is_machine, is_thread, has_index;
    char name[KERNEL_NAME_LENGTH + 1]; // The parent, or else the instance.
    char thread[KERNEL_NAME_LENGTH + 1];
};

static struct counter_owner owner_of(const char *path)
{
    static const char *const machine_objects[] = {
        "Interrupts(", "LogicalDisk(", "Memory\\",   "Network Interface(", "PhysicalDisk(",
        "Pressure(",   "Pressure\\",   "Processor(", "System\\",           "TCPv4\\"};
    const char *object = text_starts_with(path, "\\\\") ? strchr(path + 2, '\\') ?: path : path;
    object += *object == '\\';
    struct counter_owner owner = {.is_thread = text_starts_with(object, "Thread(")};
    for (size_t i = 0; i < ARRAY_COUNT(machine_objects); i++)
        owner.is_machine |= text_starts_with(object, machine_objects[i]);
    const char *start = object + strcspn(object, "(\\"), *end = strrchr(object, '\\');
    if (*start != '(' || !end || end - start < 2)
        return owner;
    AUTO_FREE char *instance = text_format("%.*s", (int)(end - start - 2), start + 1);
    owner.has_index = !owner.is_thread && strchr(instance, '#');
    if (owner.is_thread && strchr(instance, '/'))
        snprintf(owner.thread, sizeof(owner.thread), "%s", strchr(instance, '/') + 1);
    instance[strcspn(instance, owner.is_thread ? "/#" : "#")] = '\0';
    snprintf(owner.name, sizeof(owner.name), "%s", instance);
    return owner;
}

// Keeps the counters of shown processes. A name that a hidden process shares is not enough.
static void keep_those_of_shown_processes(const struct withholding *withholding, bool *is_kept)
{
    const struct model *model = withholding->model;
    CLEANUP(string_pool_deinit) struct string_pool shown = {0}, doubtful = {0};
    CLEANUP(id_map_deinit) struct id_map pids = {0};
    for (uint32_t id = 1; id < model->processes.count; id++) {
        if (!withholding->shown_processes[id])
            continue;
        string_pool_id(&shown, model->processes.items[id].name);
        id_map_number(&pids, 0, model->processes.items[id].pid);
    }
    for (uint32_t id = 1; id < model->processes.count; id++)
        if (!id_map_get(&pids, 0, model->processes.items[id].pid))
            string_pool_id(&doubtful, model->processes.items[id].name);
    for (size_t id = 1; id < model->counters.count; id++) {
        struct counter_owner owner = owner_of(model->counters.items[id]);
        if (owner.has_index)
            string_pool_id(&doubtful, owner.name);
    }
    for (size_t id = 1; id < model->counters.count; id++) {
        struct counter_owner owner = owner_of(model->counters.items[id]);
        // These ids match no process, so only a filter by name passes. A counter log has only
        // names.
        struct thread_names names = {UINT32_MAX, UINT32_MAX, owner.name, owner.thread};
        is_kept[id] &=
            owner.is_machine ||
            (!withholding->selection->within &&
             selection_has_names(withholding->selection, names)) ||
            (string_pool_find(&shown, owner.name) && !string_pool_find(&doubtful, owner.name) &&
             !(owner.is_thread && withholding->selection->narrows & NARROWS_THREADS));
    }
}

void withhold_counters(const struct withholding *withholding)
{
    struct model *model = withholding->model;
    if (!model->counters.count)
        return;
    AUTO_FREE bool *is_kept = find_counters_read(withholding->selection);
    if (withholding->selection->narrows & NARROWS_TASKS)
        keep_those_of_shown_processes(withholding, is_kept);
    for (size_t id = 1; id < model->counters.count; id++)
        model->counters.items[id] = is_kept[id] ? model->counters.items[id] : NULL;
    model->counter_value_count = model_count_counters(model) ? model->counter_value_count : 0;
}
