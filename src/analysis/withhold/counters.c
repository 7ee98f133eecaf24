// A counter has no pid, but the instance in its path may be the name of a process.
#include <math.h>
#include <stdio.h>

#include "analysis/withhold/parts.h"
#include "base/memory.h"
#include "base/text.h"
#include "model/counter_feed.h"

bool *find_counters_read(const struct model *model, struct trace_reader *reader,
                         const struct sample_filter *filter)
{
    bool *is_read = allocate(model->counters.count + 1, sizeof(*is_read));
    CLEANUP(counter_feed_deinit) struct counter_feed feed = {model, reader};
    for (const struct model_counter_value *value; (value = counter_feed_peek(&feed));
         counter_feed_advance(&feed))
        is_read[value->counter] |=
            !isnan(value->value) && filter_allows_time(filter, value->time_ns);
    return is_read;
}

// Of \\Computer\Object(Parent/Instance#Index)\Counter.
struct counter_owner {
    bool is_machine, is_thread, has_index;
    char name[KERNEL_NAME_LENGTH + 1]; // The parent, or else the instance.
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
    instance[strcspn(instance, owner.is_thread ? "/#" : "#")] = '\0';
    snprintf(owner.name, sizeof(owner.name), "%s", instance);
    return owner;
}

// A name that a hidden process has too may stand for either.
static void keep_those_of_shown_processes(const struct withholding *withholding, bool *is_kept)
{
    const struct model *model = withholding->model;
    const struct sample_filter *filter = withholding->filter;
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
        is_kept[id] &= owner.is_machine || (string_pool_find(&shown, owner.name) &&
                                            !string_pool_find(&doubtful, owner.name) &&
                                            !(owner.is_thread && filter->tids.count));
    }
}

void withhold_counters(const struct withholding *withholding)
{
    struct model *model = withholding->model;
    if (!model->counters.count)
        return;
    AUTO_FREE bool *is_kept = find_counters_read(model, NULL, withholding->filter);
    if (filter_names_tasks(withholding->filter))
        keep_those_of_shown_processes(withholding, is_kept);

    AUTO_FREE uint32_t *new_ids = allocate(model->counters.count, sizeof(*new_ids));
    uint32_t count = 1;
    for (size_t id = 1; id < model->counters.count; id++) {
        if (is_kept[id]) {
            new_ids[id] = count;
            model->counters.items[count++] = model->counters.items[id];
        }
    }
    model->counters.count = count;
    size_t kept = 0;
    vector_for_each (value, &model->counter_values) {
        value->counter = new_ids[value->counter];
        if (value->counter)
            model->counter_values.items[kept++] = *value;
    }
    model->counter_values.count = kept;
}
