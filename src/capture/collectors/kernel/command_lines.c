// Records each process's command line and exit status.
//
// BPF reports both as they happen. A server sets its title by writing over its arguments, which
// causes no event, so /proc is read too: soon after a process starts, and then ever less often.
#include <sys/wait.h>
#include <xxhash.h>

#include "base/shell_word.h"
#include "capture/collectors/kernel/process_record.h"
#include "capture/collectors/kernel/tracer_probe.h"
#include "capture/task_slots.h"
#include "os/file.h"
#include "os/sudo.h"

#define FIRST_READING_NS (10 * NS_PER_MS)
#define NO_UID ((uid_t)-1)

struct followed_process {
    uint32_t pid;    // 0 once the process has ended.
    bool of_command; // The command, or a descendant of it.
    uint64_t digest; // A hash of the text that the trace has for it.
    uint64_t start_ns, next_reading_ns;
};

struct command_lines {
    struct tracer tracer;
    struct tracer_probe probe;
    struct task_slots by_pid;
    VECTOR(struct followed_process) processes;
    uint64_t next_reading_ns; // The earliest of any process.
    uid_t own_uid, command_uid;
    struct buffer arguments, text;
};

static struct followed_process *process_of(struct command_lines *collector, uint32_t pid)
{
    return vector_slot(&collector->processes, task_slot(&collector->by_pid, pid));
}

static void describe(struct command_lines *collector, uint32_t pid, const char *command,
                     enum command_ending ending, uint32_t code)
{
    struct sender *sender = collector->tracer.stream.sender;
    struct message header = sender_header(sender, MESSAGE_PROCESS_DESCRIBED);
    header.pid = pid;
    size_t size = strlen(command) + 1;
    struct process_described_message *message =
        send_message(sender, header, sizeof(*message) + size);
    message->ending = ending;
    message->code = code;
    memcpy(message->command, command, size);
}

// Arguments become words for a shell. A title is one text, with zeros or spaces after it.
static const char *put_into_words(struct command_lines *collector)
{
    struct buffer *arguments = &collector->arguments, *text = &collector->text;
    bool is_cut = arguments->count >= MAX_COMMAND_SIZE;
    arguments->count = minimum(arguments->count, (size_t)MAX_COMMAND_SIZE);
    const char *word = buffer_text(arguments), *end = word + arguments->count, *used = end;
    while (used > word && (!used[-1] || used[-1] == ' '))
        used--;
    text->count = 0;
    if (word + strlen(word) >= used)
        buffer_append(text, word, (size_t)(used - word));
    else
        for (; word < end; word += strlen(word) + 1) {
            buffer_append_text(text, text->count ? " " : "");
            append_shell_word(text, word);
        }
    buffer_append_text(text, is_cut ? " ..." : "");
    return buffer_text(text);
}

static bool hides_some(const struct command_lines *collector)
{
    const struct plan *plan = collector->tracer.stream.scope->plan;
    return plan->whole_system && !plan->kernel.with_arguments;
}

// Records the command line that is in `arguments`.
static void take_arguments(struct command_lines *collector, struct followed_process *process,
                           uid_t uid)
{
    if (process->of_command && collector->command_uid == NO_UID)
        collector->command_uid = uid;
    if (hides_some(collector) && uid != collector->own_uid &&
        !(process->of_command && uid == collector->command_uid))
        return;
    const char *command = put_into_words(collector);
    uint64_t digest = XXH3_64bits(command, collector->text.count);
    if (*command && digest != process->digest) {
        process->digest = digest;
        describe(collector, process->pid, command, COMMAND_UNKNOWN, 0);
    }
}

// The user is read last, as a process that changes it does so before it runs that user's program.
static void read_from_proc(struct command_lines *collector, struct followed_process *process)
{
    struct task_status status = {0};
    if (!file_read(&collector->arguments, "/proc/%u/cmdline", process->pid) &&
        (!hides_some(collector) || task_read_status((pid_t)process->pid, &status)))
        take_arguments(collector, process, status.uid);
}

static void take_record(void *state, const struct kernel_record *record)
{
    struct command_lines *collector = state;
    struct process_record given = probe_record_as(struct process_record, record);
    uint32_t pid = record->origin.pid;
    if (!id_map_get(&collector->by_pid.numbers, 0, pid))
        return;
    int status = (int)given.wait_status;
    if (given.has_exited) {
        describe(collector, pid, "", WIFEXITED(status) ? COMMAND_EXITED : COMMAND_KILLED,
                 (uint32_t)(WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status)));
        return;
    }
    collector->arguments.count = 0;
    buffer_append(&collector->arguments, record->raw.data + sizeof(given), given.command_size);
    take_arguments(collector, process_of(collector, pid), given.uid);
}

static void notify(void *state, const struct task_change *change)
{
    struct command_lines *collector = state;
    uint32_t pid = change->origin.pid;
    if (change->kind == TASK_EXITED && change->of_process) {
        *process_of(collector, pid) = (struct followed_process){0};
        task_slot_release(&collector->by_pid, pid);
    }
    bool is_exec = change->kind == TASK_EXECUTED;
    if (!is_exec && !(change->kind == TASK_STARTED && change->of_process))
        return;
    uint32_t from = id_map_get(&collector->by_pid.numbers, 0, is_exec ? pid : change->parent_pid);
    struct followed_process before =
        from ? collector->processes.items[from - 1] : (struct followed_process){0};
    bool is_command = (pid_t)pid == collector->tracer.stream.scope->target->command.pid;
    struct followed_process *process = process_of(collector, pid);
    *process = (struct followed_process){pid, before.of_command || (is_command && is_exec),
                                         is_exec || change->existing ? 0 : before.digest,
                                         change->origin.time_ns,
                                         change->origin.time_ns + FIRST_READING_NS};
    collector->next_reading_ns = minimum(collector->next_reading_ns, process->next_reading_ns);
    // Until its exec, the command has the recorder's own arguments.
    if (is_exec ? !collector->probe.programs : change->existing && !is_command)
        read_from_proc(collector, process);
}

static void read_titles(void *state, uint64_t clock_ns, bool flushing)
{
    struct command_lines *collector = state;
    uint64_t now_ns = sender_time(collector->tracer.stream.sender, clock_ns);
    if (now_ns < collector->next_reading_ns)
        return;
    collector->next_reading_ns = UINT64_MAX;
    vector_for_each (process, &collector->processes) {
        if (process->pid && process->next_reading_ns <= now_ns) {
            read_from_proc(collector, process);
            process->next_reading_ns = now_ns + (now_ns - process->start_ns);
        }
        if (process->pid)
            collector->next_reading_ns =
                minimum(collector->next_reading_ns, process->next_reading_ns);
    }
}

static uint64_t next_reading(const void *state)
{
    const struct command_lines *collector = state;
    return collector->next_reading_ns == UINT64_MAX
               ? UINT64_MAX
               : collector->tracer.stream.sender->start_ns + collector->next_reading_ns;
}

static void close_command_lines(void *state)
{
    struct command_lines *collector = state;
    tracer_probe_close(&collector->probe);
    tracer_close(&collector->tracer);
    task_slots_deinit(&collector->by_pid);
    vector_deinit(&collector->processes);
    vector_deinit(&collector->arguments);
    vector_deinit(&collector->text);
}

static struct error *open_probe(struct command_lines *collector)
{
    struct tracer_probe *probe = &collector->probe;
    TRY(tracer_probe_open(probe, &collector->tracer, PROBE_OBJECT(process_probe), take_record));
    TRY(tracer_probe_attach_raw(probe, "sched_process_exec", "at_exec"));
    return tracer_probe_attach_raw(probe, "sched_process_exit", "at_exit");
}

struct error *command_lines_open(struct collectors *collectors, struct stream_set *streams)
{
    struct command_lines *collector =
        collectors_add(collectors, struct command_lines, .start = tracer_start, .poll = read_titles,
                       .deadline_ns = next_reading, .close = close_command_lines);
    collector->next_reading_ns = UINT64_MAX;
    collector->command_uid = NO_UID;
    gid_t group;
    if (!sudo_find_user(&collector->own_uid, &group))
        collector->own_uid = getuid();
    vector_push(&streams->tasks->observers, {notify, collector});
    // Without BPF, the missing exit status is the trace's only sign of that.
    if (!streams->registry->scope->cpu_wide_allowed || !succeeds(bpf_programs_check_support()))
        return tracer_open_without_rings(&collector->tracer, streams);
    collector->tracer.needs_every_cpu = true;
    TRY(tracer_open(&collector->tracer, streams, false));
    struct error *refusal = open_probe(collector);
    if (refusal)
        tracer_probe_close(&collector->probe);
    return sender_fall_back(streams->sender, refusal, PROCESSES_WITHOUT_STATUS);
}
