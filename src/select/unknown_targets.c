#include "select/unknown_targets.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "base/suggest.h"
#include "base/text.h"
#include "select/name_index.h"

#define MAX_LISTED 4

struct task {
    uint32_t id;
    const char *name;
};

// The processes of a trace, or its threads.
struct tasks {
    const char *kind, *lister;
    struct id_map numbers;       // Maps an id to its place in `latest`, from 1.
    VECTOR(struct task) latest;  // Each id once, with its last name.
    VECTOR(struct task) namings; // Each id with every name that it had.
};

static void tasks_deinit(struct tasks *tasks)
{
    id_map_deinit(&tasks->numbers);
    vector_deinit(&tasks->latest);
    vector_deinit(&tasks->namings);
}

static void add_task(struct tasks *tasks, uint64_t id, const char *name)
{
    struct task task = {(uint32_t)id, name};
    vector_push(&tasks->namings, task);
    *vector_slot(&tasks->latest, id_map_number(&tasks->numbers, 0, id) - 1) = task;
}

static void find_tasks(const struct model *model, struct tasks *processes, struct tasks *threads)
{
    for (uint32_t id = 1; id < model->threads.count; id++) {
        struct thread_names names = model_thread_names(model, id);
        add_task(processes, names.pid, names.process);
        add_task(threads, names.tid, names.thread);
    }
    vector_for_each (probe, &model->probes) {
        if (!id_map_get(&processes->numbers, 0, probe->pid))
            add_task(processes, probe->pid, probe->owner);
        if (probe->tid && !id_map_get(&threads->numbers, 0, probe->tid))
            add_task(threads, probe->tid, probe->thread);
    }
}

static const char *name_of(const struct tasks *tasks, uint64_t id)
{
    uint32_t number = id_map_get(&tasks->numbers, 0, id);
    return number ? tasks->latest.items[number - 1].name : NULL;
}

static void append_listing(const struct tasks *tasks, struct buffer *out)
{
    size_t count = tasks->latest.count, shown = minimum(count, (size_t)MAX_LISTED);
    for (size_t i = 0; i < shown; i++)
        buffer_printf(out, "%s%u (%s)",
                      !i              ? "; it has "
                      : i + 1 < count ? ", "
                                      : " and ",
                      tasks->latest.items[i].id, tasks->latest.items[i].name);
    if (count > shown)
        buffer_printf(out, " and %s more, which kerntide query 'SELECT * FROM %s' lists",
                      format_count(count - shown).text, tasks->lister);
}

static void remark_on_name(struct model *model, const struct tasks *tasks, const char *typed)
{
    // An id, or NAME:ID, is compared with others of its form.
    const char *colon = strrchr(typed, ':'), *id = colon ? colon + 1 : typed;
    bool has_id = *id && !id[strspn(id, "0123456789")];
    CLEANUP(string_pool_deinit) struct string_pool known = {0};
    vector_for_each (task, &tasks->namings) {
        AUTO_FREE char *both = has_id && colon ? text_format("%s:%u", task->name, task->id) : NULL;
        string_pool_id(&known, task->name);
        if (both)
            string_pool_id(&known, both);
    }
    AUTO_FREE char *near = has_id && !colon ? NULL : suggest_names(typed, &known.texts);
    AUTO_VECTOR struct buffer rest = {0};
    if (near)
        buffer_printf(&rest, "; did you mean %s?", near);
    else if (has_id)
        append_listing(tasks, &rest);
    model_remark(model, UNKNOWN_TARGET_REMARK "%s '%s'%s", tasks->kind, typed, buffer_text(&rest));
}

static void remark_on_names(struct model *model, const struct tasks *tasks,
                            const struct text_vector *names)
{
    CLEANUP(name_index_deinit) struct name_index index;
    name_index_init(&index, names);
    AUTO_FREE bool *matched = allocate(names->count, sizeof(*matched));
    vector_for_each (task, &tasks->namings)
        name_index_allows(&index, task->name, task->id, matched);
    // A suggestion takes a search of every name.
    for (size_t i = 0, unknown = 0; i < names->count; i++)
        if (!matched[i] && unknown++ < MAX_LISTED)
            remark_on_name(model, tasks, names->items[i]);
        else if (!matched[i])
            model_remark(model, UNKNOWN_TARGET_REMARK "%s '%s'", tasks->kind, names->items[i]);
}

// Appends "7 or 10-12", and returns how many there are. A range may have gaps, so it is unknown
// only if all of it is.
static size_t append_unknown_ids(const struct id_vector *typed, const struct id_map *known,
                                 struct buffer *out, uint32_t *ret_last)
{
    size_t count = 0;
    for (size_t start = 0, end = 0; start < typed->count; start = end) {
        bool is_known = false;
        do
            is_known |= id_map_get(known, 0, typed->items[end++]) != 0;
        while (end < typed->count && typed->items[end] == typed->items[end - 1] + 1);
        if (is_known || ++count > MAX_LISTED)
            continue;
        buffer_printf(out, "%s%u", count > 1 ? " or " : "", *ret_last = typed->items[start]);
        if (end - start > 1)
            buffer_printf(out, "-%u", typed->items[end - 1]);
    }
    if (count > MAX_LISTED)
        buffer_printf(out, ", nor %zu more of those given", count - MAX_LISTED);
    return count;
}

// `threads` is for a pid that may be a tid, or NULL.
static void remark_on_ids(struct model *model, const struct tasks *tasks,
                          const struct id_vector *typed, const struct tasks *threads)
{
    AUTO_VECTOR struct buffer text = {0};
    uint32_t id = 0;
    if (!append_unknown_ids(typed, &tasks->numbers, &text, &id))
        return;
    if (threads && name_of(threads, id))
        buffer_printf(&text, "; %u is the thread %s, which --tid selects", id,
                      name_of(threads, id));
    else
        append_listing(tasks, &text);
    model_remark(model, UNKNOWN_TARGET_REMARK "%s %s", tasks->kind, buffer_text(&text));
}

// The numbers go beyond the count where a CPU was offline, or came online later.
static uint64_t find_cpu_limit(const struct model *model)
{
    uint64_t limit = maximum(model_number_property(model, "cpu_count", 0),
                             model_number_property(model, "cpu_limit", 0));
    if (!limit)
        return 0;
    for (size_t i = 0; i < model->samples.count; i++)
        if (model->samples.cpu[i] != SAMPLE_NO_CPU)
            limit = maximum(limit, model->samples.cpu[i] + UINT64_C(1));
    return minimum(limit, (uint64_t)UINT16_MAX);
}

static void remark_on_cpus(struct model *model, const struct id_vector *typed)
{
    uint64_t limit = typed->count ? find_cpu_limit(model) : 0;
    CLEANUP(id_map_deinit) struct id_map known = {0};
    for (uint64_t cpu = 0; cpu < limit; cpu++)
        id_map_number(&known, 0, cpu);
    AUTO_VECTOR struct buffer text = {0};
    uint32_t cpu;
    if (limit && append_unknown_ids(typed, &known, &text, &cpu))
        model_remark(model, UNKNOWN_TARGET_REMARK "CPU %s; it has %s%u", buffer_text(&text),
                     limit > 1 ? "CPUs 0-" : "only CPU ", (unsigned)limit - 1);
}

// Events can be in a mode that no sample is, so this speaks only of samples.
static void remark_on_modes(struct model *model, unsigned modes)
{
    unsigned sampled = 0;
    for (size_t i = 0; modes && i < model->samples.count; i++)
        sampled |= 1U << model->samples.mode[i];
    if (!sampled || modes & sampled || model->extract.narrows)
        return;
    if (modes & 1U << MODE_KERNEL && !model_samples_kernel(model))
        model_remark(model, "the kernel was not sampled, only user time; record with sudo, and "
                            "without :u after a source");
    if (modes & 1U << MODE_IDLE && !model_is_whole_system(model))
        model_remark(model, "idle time is sampled only with the whole system; record with -a");
}

void remark_on_unknown_targets(struct model *model, const struct filter *filter)
{
    if (!filter->source)
        remark_on_modes(model, filter->modes);
    remark_on_cpus(model, &filter->cpus);
    // The names in a counter log, and those of modules with probes, are not among the threads.
    if (model->threads.count <= 1 ||
        !(filter_narrows(filter) & (NARROWS_PROCESSES | NARROWS_THREADS)))
        return;
    CLEANUP(tasks_deinit) struct tasks processes = {"process", "processes"};
    CLEANUP(tasks_deinit) struct tasks threads = {"thread", "threads"};
    find_tasks(model, &processes, &threads);
    remark_on_names(model, &processes, &filter->processes);
    remark_on_names(model, &threads, &filter->threads);
    remark_on_ids(model, &processes, &filter->pids, &threads);
    remark_on_ids(model, &threads, &filter->tids, NULL);
}
