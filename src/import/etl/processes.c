// Processes and threads. A rundown lists those that exist when a session starts or stops, but some
// recordings have only the closing rundown, and ids are reused. So a task counts as present from
// the beginning unless its first record is its own start.
#include "import/etl/importer.h"
#include "trace/kernel_event_types.h"

KERNEL_EVENT(process_rundown_event, "process_rundown", NAME_FIELD, {"parent_pid", FIELD_UNSIGNED});
KERNEL_EVENT(defunct_event, "process_defunct", NAME_FIELD, {"defunct_pid", FIELD_UNSIGNED});
KERNEL_EVENT(thread_rundown_event, "thread_rundown", NAME_FIELD);

enum subject {
    SUBJECT_PROCESS,
    SUBJECT_THREAD,
    SUBJECT_IMAGE
};

struct listed_process {
    uint32_t pid, parent_pid, exit_status;
    struct bytes name, command;
};

struct listed_thread {
    uint32_t pid, tid;
    struct bytes name;
};

void etl_processes_deinit(struct etl_processes *processes)
{
    id_map_deinit(&processes->first_mention_numbers);
    id_map_deinit(&processes->listed_pids);
    vector_deinit(&processes->first_mentions);
}

static bool parse_process(const struct etl_record *record, struct listed_process *ret)
{
    struct cursor cursor = cursor_from(record->payload, record->pointer_size);
    ret->pid = cursor_u32(&cursor);
    ret->parent_pid = cursor_u32(&cursor);
    cursor_u32(&cursor);
    ret->exit_status = cursor_u32(&cursor);
    cursor_bytes(&cursor, record->version >= 3 ? record->pointer_size : 0);
    cursor_bytes(&cursor, record->version >= 4 ? sizeof(uint32_t) : 0);
    append_token_sid(NULL, &cursor, record->pointer_size);
    ret->name = cursor_terminated(&cursor, 1);
    ret->command = cursor_terminated(&cursor, 2);
    return record->version && !cursor.overrun;
}

static bool parse_thread(const struct etl_record *record, struct listed_thread *ret)
{
    struct cursor cursor = cursor_over(record->payload);
    ret->pid = cursor_u32(&cursor);
    ret->tid = cursor_u32(&cursor);
    bool is_whole = record->version && !cursor.overrun && ret->pid != NO_ID && ret->tid != NO_ID;
    if (record->id != KERNEL_THREAD_NAME)
        cursor_bytes(&cursor, record->version >= 3 ? 7U * record->pointer_size + 8 : cursor.left);
    ret->name = cursor_terminated(&cursor, 2);
    return is_whole;
}

static enum subject subject_of(const struct etl_record *record)
{
    if (record->id >= KERNEL_PROCESS_START && record->id <= KERNEL_PROCESS_AT_END)
        return SUBJECT_PROCESS;
    return record->id >> 8 == KERNEL_THREAD_START >> 8 ? SUBJECT_THREAD : SUBJECT_IMAGE;
}

void survey_mention(struct etl_importer *importer, const struct etl_record *record)
{
    struct listed_process process;
    struct listed_thread thread;
    struct image image;
    struct id_map *numbers = &importer->processes.first_mention_numbers;
    enum subject subject = subject_of(record);
    uint32_t number;
    // No image starts at the addresses that stand for the other two subjects.
    if (subject == SUBJECT_PROCESS && parse_process(record, &process)) {
        number = id_map_number(numbers, process.pid, subject);
        id_map_number(&importer->processes.listed_pids, 0, process.pid);
    } else if (subject == SUBJECT_THREAD && parse_thread(record, &thread)) {
        number = id_map_number(numbers, thread.tid, subject);
    } else if (subject == SUBJECT_IMAGE && image_parse(record, &image)) {
        number = id_map_number(numbers, image.pid, image.base | SUBJECT_IMAGE);
    } else {
        return;
    }
    struct etl_record *first = vector_slot(&importer->processes.first_mentions, number - 1);
    if (first->whole.size && first->time_ns <= record->time_ns)
        return;
    *first = *record;
    first->payload.data = arena_copy(&importer->arena, record->payload.data, record->payload.size);
}

static const char *utf16_text(struct etl_importer *importer, struct bytes text)
{
    importer->other_text.count = 0;
    append_utf16(&importer->other_text, text);
    return buffer_text(&importer->other_text);
}

static const char *process_name(struct etl_importer *importer, const struct listed_process *listed)
{
    importer->text.count = 0;
    append_narrow(&importer->text, listed->name);
    return buffer_text(&importer->text);
}

static struct process *start_process(struct etl_importer *importer,
                                     const struct listed_process *listed, uint64_t time_ns)
{
    return tasks_create_process(
        &importer->tasks, (struct task_moment){time_ns, listed->pid},
        (struct trace_process){.parent_pid = listed->pid ? listed->parent_pid : 0,
                               .name = process_name(importer, listed),
                               .command = utf16_text(importer, listed->command)});
}

static struct process *find_process(struct etl_importer *importer, uint32_t pid)
{
    return tasks_process_of(&importer->tasks, pid)
               ?: tasks_create_process(&importer->tasks, (struct task_moment){0, pid},
                                       (struct trace_process){.name = pid ? "" : "Idle"});
}

struct thread *find_thread(struct etl_importer *importer, uint32_t pid, uint32_t tid,
                           uint64_t time_ns)
{
    struct tasks *tasks = &importer->tasks;
    if (tid == NO_ID || (!tid && pid != NO_ID))
        return pid == NO_ID ? NULL : find_process(importer, pid)->first_thread;
    if (!tid)
        return find_process(importer, 0)->first_thread;
    struct thread *thread = tasks_thread_of(tasks, tid);
    if (thread && (pid == NO_ID || thread->process->row.pid == pid))
        return thread;
    struct process *process = find_process(importer, pid);
    // The thread works for another process, or the file joins the recordings of two machines.
    if (thread && !thread->row.end_ns)
        return tasks_recall_thread(tasks, (struct task_moment){time_ns, pid, tid});
    return tasks_create_thread(tasks, process, (struct task_moment){time_ns, pid, tid}, "", 0);
}

// Whether the first record of this pid is a process start, so that it did not exist at time 0.
static bool starts_later(const struct etl_importer *importer, uint32_t pid)
{
    uint32_t number = id_map_get(&importer->processes.first_mention_numbers, pid, SUBJECT_PROCESS);
    return number &&
           importer->processes.first_mentions.items[number - 1].id == KERNEL_PROCESS_START;
}

static void define_at_start(struct etl_importer *importer, const struct etl_record *record)
{
    struct listed_process process;
    struct listed_thread thread;
    struct image image;
    enum subject subject = subject_of(record);
    if (record->id == KERNEL_PROCESS_START || record->id == KERNEL_THREAD_START ||
        record->id == KERNEL_IMAGE_LOAD || record->id == KERNEL_IMAGE_LOAD_IN_GROUP)
        return;
    if (subject == SUBJECT_PROCESS && parse_process(record, &process))
        start_process(importer, &process, 0);
    else if (subject == SUBJECT_THREAD && parse_thread(record, &thread) && thread.tid &&
             !starts_later(importer, thread.pid))
        tasks_create_thread(&importer->tasks, find_process(importer, thread.pid),
                            (struct task_moment){0, thread.pid, thread.tid},
                            utf16_text(importer, thread.name), 0);
    else if (subject == SUBJECT_IMAGE && image_parse(record, &image) &&
             !starts_later(importer, image.pid))
        map_image(importer, &image, record->time_ns, 0);
}

void import_opening_state(struct etl_importer *importer)
{
    for (enum subject subject = SUBJECT_PROCESS; subject <= SUBJECT_IMAGE; subject++)
        vector_for_each (record, &importer->processes.first_mentions)
            if (subject_of(record) == subject)
                define_at_start(importer, record);
}

// The stack of a start event belongs to the creating thread.
static struct event_context start_context(struct etl_importer *importer, struct due_record due,
                                          const struct thread *started)
{
    bool has_stack = !raw_stack_is_empty(due.stack);
    struct event_context context =
        context_of(importer, due, has_stack ? writing_thread(importer, due) : NULL);
    context.thread = (uint32_t)started->row.id;
    return context;
}

bool import_process(struct etl_importer *importer, struct due_record due)
{
    struct listed_process listed;
    uint16_t id = due.record->id;
    if (!parse_process(due.record, &listed))
        return false;
    if (id == KERNEL_PROCESS_DEFUNCT) {
        write_event(
            importer, &defunct_event, context_of(importer, due, NULL),
            EVENT_VALUES(event_text(process_name(importer, &listed)), event_number(listed.pid)));
        return true;
    }
    // If the name differs, the end of one process and the start of the next were lost.
    struct process *process = tasks_process_of(&importer->tasks, listed.pid);
    if (id == KERNEL_PROCESS_START || !process ||
        strcasecmp(process->row.name, process_name(importer, &listed)) != 0) {
        process = start_process(importer, &listed, due.time_ns);
        process->seen_starting = id == KERNEL_PROCESS_START;
    }
    const struct event_type *type = id == KERNEL_PROCESS_END      ? &process_exit_event
                                    : id == KERNEL_PROCESS_AT_END ? &process_rundown_event
                                                                  : &process_start_event;
    write_event(importer, type, start_context(importer, due, process->first_thread),
                EVENT_VALUES(event_text(process->row.name), event_number(listed.parent_pid),
                             event_number(id == KERNEL_PROCESS_AT_START)));
    if (id == KERNEL_PROCESS_END) {
        tasks_describe(&importer->tasks, listed.pid, "", COMMAND_EXITED, listed.exit_status);
        tasks_end_process(&importer->tasks, process, due.time_ns);
    }
    return true;
}

static void rename_thread(struct etl_importer *importer, struct thread *thread, const char *name)
{
    if (!*name || text_equal(name, thread->row.name))
        return;
    thread->row.name = string_pool_intern(&importer->tasks.names, name);
    trace_write(importer->writer, TRACE_THREADS, &thread->row);
}

bool import_thread(struct etl_importer *importer, struct due_record due)
{
    struct listed_thread listed;
    uint16_t id = due.record->id;
    if (!parse_thread(due.record, &listed))
        return false;
    struct task_moment task = {due.time_ns, listed.pid, listed.tid};
    uint32_t creator = due.record->tid;
    if (id != KERNEL_THREAD_START || creator == NO_ID || creator == listed.tid)
        creator = 0;
    struct thread *thread =
        id == KERNEL_THREAD_START && listed.tid
            ? tasks_create_thread(&importer->tasks, find_process(importer, listed.pid), task, "",
                                  creator)
            : find_thread(importer, listed.pid, listed.tid, due.time_ns);
    rename_thread(importer, thread, utf16_text(importer, listed.name));
    const struct event_type *type = id == KERNEL_THREAD_END      ? &thread_exit_event
                                    : id == KERNEL_THREAD_AT_END ? &thread_rundown_event
                                                                 : &thread_start_event;
    write_event(importer, type, start_context(importer, due, thread),
                EVENT_VALUES(event_text(thread->row.name), event_number(creator),
                             event_number(id == KERNEL_THREAD_AT_START)));
    if (id == KERNEL_THREAD_END)
        tasks_exit(&importer->tasks, task);
    return true;
}

bool import_thread_name(struct etl_importer *importer, struct due_record due)
{
    struct listed_thread listed;
    if (!parse_thread(due.record, &listed))
        return false;
    struct thread *thread = find_thread(importer, listed.pid, listed.tid, due.time_ns);
    rename_thread(importer, thread, utf16_text(importer, listed.name));
    write_event(importer, &thread_rename_event, start_context(importer, due, thread),
                EVENT_VALUES(event_text(thread->row.name)));
    return true;
}
