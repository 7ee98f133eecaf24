#include "capture/resolve/task_messages.h"

#include "os/clock.h"

// File times come from a coarser clock than ours, and some filesystems round them down.
#define FILE_TIME_SLACK_NS (2 * NS_PER_SECOND)

static void close_generated_code(void *definitions, struct process *process)
{
    if (process->generated_code)
        generated_code_close(process->generated_code, definitions);
}

void live_tasks_init(struct live_tasks *live, struct definitions *definitions)
{
    *live = (struct live_tasks){{definitions->writer, close_generated_code, definitions},
                                definitions,
                                clock_read_ns(CLOCK_REALTIME)};
}

void live_tasks_deinit(struct live_tasks *live)
{
    vector_for_each (generated, &live->generated)
        generated_code_destroy(*generated);
    vector_deinit(&live->generated);
    vector_deinit(&live->files);
    tasks_deinit(&live->tasks);
}

static struct task_moment moment_of(const struct message *message)
{
    return (struct task_moment){message->time_ns, message->pid, message->tid};
}

struct thread *live_tasks_thread(struct live_tasks *live, const struct message *message)
{
    return tasks_find_thread(&live->tasks, moment_of(message));
}

struct thread *live_tasks_past_thread(struct live_tasks *live, const struct message *message)
{
    return tasks_recall_thread(&live->tasks, moment_of(message));
}

// Takes over `map`.
static struct code_object *generated_code_of(struct live_tasks *live, struct process *process,
                                             struct map_location map)
{
    if (process->generated_code) {
        map_location_deinit(&map);
        return process->generated_code;
    }
    if (!map.namespace_pid)
        map = map_location_find((pid_t)process->row.pid);
    uint64_t not_before_ns = live->start_wall_ns + process->row.start_ns - FILE_TIME_SLACK_NS;
    process->generated_code = generated_code_create((pid_t)process->row.pid, map,
                                                    process->seen_starting ? not_before_ns : 0);
    vector_push(&live->generated, process->generated_code);
    vector_for_each (mapping, &process->address_space) {
        const struct mapped_file *file = mapping->object;
        if (!file->code.generated)
            generated_code_note_file(process->generated_code, file->path);
    }
    return process->generated_code;
}

static void add_mapping(struct live_tasks *live, const struct mapped_message *message)
{
    struct process *process = live_tasks_thread(live, &message->header)->process;
    if (message->file && !message->file->taken_holds++)
        vector_push(&live->files, message->file);
    if (message->file)
        message->file->last_use = ++live->file_uses;
    struct code_object *object =
        message->file ? &message->file->code : generated_code_of(live, process, message->map);
    if (!message->file)
        generated_code_note_mapping(
            process->generated_code,
            (struct address_range){message->start, message->start + message->size});
    else if (process->generated_code)
        generated_code_note_file(process->generated_code, message->file->path);
    range_map_insert(
        &process->address_space,
        (struct range){message->start, message->start + message->size, message->bias, object});
    tasks_note_mappings(&live->tasks, process);
}

static void add_jitdump(struct live_tasks *live, const struct jitdump_message *message)
{
    struct process *process = live_tasks_thread(live, &message->header)->process;
    generated_code_of(live, process, (struct map_location){0});
    generated_code_add_jitdump(process->generated_code, message);
}

// A forked child goes on to generate code of its own, and names it in a map of its own.
static void start_task(struct live_tasks *live, const struct task_started_message *message)
{
    const struct message *header = &message->header;
    tasks_start(&live->tasks, moment_of(header), message->parent_pid, message->parent_tid,
                message->inherits);
    if (header->pid != header->tid)
        return;
    struct process *process = live_tasks_thread(live, header)->process;
    vector_for_each (mapping, &process->address_space) {
        struct generated_code *parents = mapping->object;
        if (!((struct code_object *)mapping->object)->generated ||
            parents == process->generated_code)
            continue;
        mapping->object = generated_code_of(live, process, (struct map_location){0});
        generated_code_inherit(mapping->object, parents, live->definitions);
        tasks_note_mappings(&live->tasks, process);
    }
}

void live_tasks_apply(struct live_tasks *live, const struct message *message)
{
    const struct task_renamed_message *renamed = (const void *)message;
    const struct process_described_message *described = (const void *)message;
    if (message->kind == MESSAGE_TASK_STARTED)
        start_task(live, (const struct task_started_message *)message);
    else if (message->kind == MESSAGE_TASK_RENAMED)
        (renamed->exec ? tasks_exec : tasks_rename)(&live->tasks, moment_of(message), renamed->name,
                                                    renamed->cgroup);
    else if (message->kind == MESSAGE_TASK_EXITED)
        tasks_exit(&live->tasks, moment_of(message));
    else if (message->kind == MESSAGE_PROCESS_DESCRIBED)
        tasks_describe(&live->tasks, message->pid, described->command, described->ending,
                       described->code);
    else if (message->kind == MESSAGE_JITDUMP)
        add_jitdump(live, (const struct jitdump_message *)message);
    else
        add_mapping(live, (const struct mapped_message *)message);
}
