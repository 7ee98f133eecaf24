#include "capture/recording.h"

#include <sys/wait.h>

#include "base/memory.h"
#include "base/text.h"
#include "capture/collectors/collectors.h"
#include "capture/drainers.h"
#include "capture/mapped_files.h"
#include "capture/merge.h"
#include "capture/preparation.h"
#include "capture/priority.h"
#include "capture/properties.h"
#include "capture/resolve/resolver.h"
#include "os/clock.h"
#include "system/perf_access.h"

#define STEP_NS (100 * NS_PER_MS)
// With a step and the resolver's delay on top, SIGKILL still loses under a second.
#define FLUSH_INTERVAL_NS (500 * NS_PER_MS)
// While resting, a step ends with the flush, and so adds nothing to that loss.
#define RESTING_FLUSH_INTERVAL_NS (800 * NS_PER_MS)

struct recording {
    struct recording_scope scope;
    struct sender sender;
    struct mapped_files *files;
    struct stack_tops stack_tops;
    struct target target;
    struct signals *signals;
    struct trace_writer *writer;
    const struct circular *circular; // Or NULL.
    struct collectors *collectors;   // NULL once the recording has stopped.
    struct merge merge;
    struct resolver *resolver;
    _Atomic uint64_t repeated_samples;
    int wake_fd;
    uint64_t elapsed_ns, next_flush_ns, next_watch_ns;
    bool flushes_often;
    uint64_t rest_until_ns; // See `recording_rest_until`.
    long kernel_change_count;
    struct scheduling scheduling; // As it was before `priority_raise`.
    enum end_reason end_reason;
    bool command_ended_first;  // The command exited before it was asked to end.
    struct id_vector children; // Unreaped children of `recording_fork`.
};

static bool takes_samples(const struct plan *plan)
{
    return plan->timer_period_ns || plan->pmu.sampled.count;
}

// The first properties were written before the survey of the target, which takes a while.
static void restate_start(struct sender *sender)
{
    AUTO_FREE char *now = text_format("%llu", (unsigned long long)clock_read_ns(CLOCK_REALTIME));
    send_row(sender, TRACE_PROPERTIES, (union trace_row){.property = {"start_unix_ns", now}});
}

struct error *recording_create(const struct plan *plan, struct signals *signals,
                               struct symbol_search *search, struct trace_writer *writer,
                               struct circular *circular, struct watches watches,
                               struct recording **ret)
{
    if (!architecture_native())
        return error_failure("kerntide can read traces on this architecture, but records only on "
                             "x86-64 and arm64");
    struct error *refusal =
        plan->whole_system ? perf_check_whole_system() : perf_check_user_sampling();
    bool perf_allowed = !refusal;
    if (refusal && plan_needs_kernel(plan))
        return refusal;
    error_destroy(refusal);

    unsigned workers = choose_workers(plan);
    CLEANUP(recording_destroyp) struct recording *recording = allocate(1, sizeof(*recording));
    struct sender *sender = &recording->sender;
    *sender = (struct sender){queue_create(workers), watches.events, plan->strict, watches.calls};
    recording->scope =
        (struct recording_scope){plan, &recording->target, .perf_allowed = perf_allowed};
    recording->files = mapped_files_create(search);
    recording->signals = signals;
    recording->wake_fd = signals->fd;
    recording->writer = writer;
    recording->circular = circular;
    recording->end_reason = END_STOPPED;
    TRY(target_init(&recording->target, plan, signals));
    recording->target.command.workers = &recording->children;
    // The resolver reads the kernel's symbols while we wait for the kernel to make the rings.
    bool expect_kernel = takes_samples(plan) && succeeds(perf_check_kernel_sampling());
    struct resolver_setup setup = {sender->queue, writer,   &recording->stack_tops,      workers,
                                   expect_kernel, circular, &recording->repeated_samples};
    TRY(resolver_create(setup, &recording->resolver));
    TRY(prepare_collectors((struct collectors_setup){&recording->scope, sender, recording->files,
                                                     &recording->stack_tops, watches.counters,
                                                     search},
                           &recording->collectors));
    struct stream_set *streams = recording->merge.streams = &recording->collectors->streams;
    write_properties(&recording->scope, writer);
    vector_for_each (source, &recording->collectors->sources)
        trace_write(writer, TRACE_SOURCES, source);
    trace_writer_flush(writer);
    recording->scheduling = priority_raise();
    if (workers > 1)
        TRY(drainers_create(streams, workers, &streams->drainers));

    collectors_call(recording->collectors, survey);
    TRY(collectors_arm(recording->collectors));
    // Our own start-up is not to be the first thing in a machine's baseline.
    if (plan->whole_system)
        queue_wait_until_empty(sender->queue);
    sender->start_ns = clock_now_ns();
    restate_start(sender);
    recording->next_flush_ns = FLUSH_INTERVAL_NS;
    collectors_call(recording->collectors, start);
    TRY(target_start(&recording->target));
    *ret = take_pointer(recording);
    return NULL;
}

void recording_destroy(struct recording *recording)
{
    if (recording->collectors)
        drainers_destroyp(&recording->collectors->streams.drainers);
    resolver_destroyp(&recording->resolver);
    collectors_destroyp(&recording->collectors);
    merge_deinit(&recording->merge);
    target_deinit(&recording->target);
    mapped_files_destroy(recording->files);
    queue_destroy(recording->sender.queue);
    vector_deinit(&recording->children);
    vector_deinit(&recording->scope.cpus);
    vector_deinit(&recording->scope.sampled_cpus);
    sender_deinit(&recording->sender);
    free(recording);
}

// Such plans look for new programs, libraries and modules once a step, so long steps miss events.
static bool looks_for_targets(const struct plan *plan)
{
    return plan->providers.count || plan->probes || function_plan_has_any(&plan->functions);
}

static bool is_resting(const struct recording *recording)
{
    return recording->rest_until_ns > recording->elapsed_ns && !recording->flushes_often &&
           !looks_for_targets(recording->scope.plan);
}

// Runs before the rings are read, so that a new module is known before its samples.
static void watch(struct recording *recording)
{
    // Loading a module takes a process, whose exit wakes us. So there is no need to look otherwise.
    bool due = recording->elapsed_ns >= recording->next_watch_ns;
    if (!due && !merge_has_urgent_records(&recording->merge))
        return;
    long change_count = kernel_change_count();
    if (!due && change_count == recording->kernel_change_count)
        return;
    recording->kernel_change_count = change_count;
    recording->next_watch_ns = recording->elapsed_ns + STEP_NS;
    collectors_call(recording->collectors, watch);
}

static uint64_t flush_interval_ns(const struct recording *recording)
{
    return recording->flushes_often ? STEP_NS
           : is_resting(recording)  ? RESTING_FLUSH_INTERVAL_NS
                                    : FLUSH_INTERVAL_NS;
}

static void drain(struct recording *recording)
{
    struct sender *sender = &recording->sender;
    uint64_t now_ns = clock_now_ns();
    recording->elapsed_ns = sender_time(sender, now_ns);
    watch(recording);
    collectors_call(recording->collectors, look_ahead);
    merge_drain(&recording->merge, now_ns);
    bool flushing = recording->elapsed_ns >= recording->next_flush_ns;
    collectors_call(recording->collectors, poll, now_ns, flushing);
    if (flushing) {
        collectors_call(recording->collectors, drain);
        if (sender->event_type_count || recording->flushes_often)
            send_row(sender, TRACE_CHECKPOINTS,
                     (union trace_row){.checkpoint = {recording->elapsed_ns}});
        send_message(sender, sender_header(sender, MESSAGE_FLUSH), sizeof(struct message));
        if (recording->circular)
            mapped_files_close_unused(recording->files);
        recording->next_flush_ns = recording->elapsed_ns + flush_interval_ns(recording);
    }
    queue_publish(sender->queue);
}

static bool find_reason_to_stop(struct recording *recording)
{
    uint64_t duration_ns = recording->scope.plan->duration_ns;
    signals_read(recording->signals);
    if (recording->signals->stop_signal)
        recording->end_reason = END_SIGNAL;
    else if (target_has_exited(&recording->target))
        recording->end_reason = END_TARGET_EXITED;
    else if (duration_ns && recording->elapsed_ns >= duration_ns)
        recording->end_reason = END_DURATION;
    else if (resolver_cannot_write(recording->resolver))
        recording->end_reason = END_WRITE_FAILED;
    else
        return false;
    return true;
}

static uint64_t end_of_step_ns(const struct recording *recording)
{
    if (!is_resting(recording))
        return recording->elapsed_ns + STEP_NS;
    uint64_t flush_ns = maximum(recording->next_flush_ns, recording->elapsed_ns + 1);
    return minimum(recording->rest_until_ns, flush_ns);
}

bool recording_continue(struct recording *recording)
{
    uint64_t duration_ns = recording->scope.plan->duration_ns ?: UINT64_MAX;
    uint64_t until_ns = minimum(end_of_step_ns(recording), duration_ns);
    while (recording->elapsed_ns < until_ns) {
        uint64_t deadline_ns = collectors_deadline_ns(recording->collectors),
                 now_ns = clock_now_ns();
        uint64_t timeout_ns = minimum(until_ns - recording->elapsed_ns,
                                      deadline_ns > now_ns ? deadline_ns - now_ns : 0);
        bool woken = merge_wait(&recording->merge, recording->wake_fd, timeout_ns);
        // Only a signal or a thread's exit record can mean that the command has exited.
        if (woken || recording->target.command.thread_exit_ns)
            command_check_exit(&recording->target.command);
        drain(recording);
        if (woken)
            break;
    }
    return !find_reason_to_stop(recording);
}

static void end_command(struct recording *recording)
{
    struct command *command = &recording->target.command;
    const struct signals *signals = recording->signals;
    if (!command->pid)
        return;
    bool has_processes = command_reap(command);
    // A signal that stops us may have gone to the whole group, and so have ended the command too.
    recording->command_ended_first = command->exited && recording->end_reason != END_SIGNAL;
    if (recording->end_reason != END_TARGET_EXITED)
        command_ask_to_end(command, signals->stop_signal ?: SIGTERM, signals->from_terminal);
    else if (has_processes)
        send_note(&recording->sender,
                  "%s left processes running, and they were recorded only until it exited; "
                  "make it wait for them, or attach to them with -p",
                  command->name);
}

void recording_stop(struct recording *recording)
{
    struct sender *sender = &recording->sender;
    collectors_disable(recording->collectors);
    recording->elapsed_ns = sender_now_ns(sender);
    merge_drain(&recording->merge, UINT64_MAX);
    collectors_stop(recording->collectors);
    struct stream_set *streams = &recording->collectors->streams;
    if (streams->drainers)
        drainers_destroy(take_pointer(streams->drainers));
    end_command(recording);
    priority_restore(recording->scheduling);
    queue_publish(sender->queue);

    // Closing events waits on the kernel, which the resolver need not do.
    collectors_destroy(take_pointer(recording->collectors));
    resolver_destroy(take_pointer(recording->resolver));
    trace_writer_end(recording->writer, recording_end(recording));
}

// `flags` are for waitpid.
static void reap_children(struct recording *recording, int flags)
{
    vector_retain(child, &recording->children, waitpid((pid_t)*child, NULL, flags) == 0);
}

int recording_wait(struct recording *recording)
{
    struct command *command = &recording->target.command;
    reap_children(recording, 0);
    if (!command->pid)
        return 0;
    if (command->ending_signal && command_wait_until_ended(command, recording->signals))
        send_note(&recording->sender, "%s did not end when asked to, and was killed",
                  command->name);
    return command_exit_status(command, recording->end_reason != END_SIGNAL);
}

struct totals recording_totals(const struct recording *recording)
{
    const struct plan *plan = recording->scope.plan;
    struct totals totals = recording->sender.sent;
    totals.of_samples = takes_samples(plan);
    totals.of_counters = plan->counters.paths.count;
    totals.of_probes = (plan->probes && !plan->implies_probes) || plan->functions.timed.count;
    totals.of_paths = plan_traces(plan, GROUP_WAIT) && plan_traces(plan, GROUP_WAKEUP) &&
                      (plan->command || !plan->whole_system);
    totals.of_waits = plan_traces(plan, GROUP_CSWITCH);
    totals.elapsed_ns = recording->elapsed_ns;
    totals.samples += recording->repeated_samples;
    totals.trace_size = recording->resolver ? resolver_trace_size(recording->resolver)
                                            : trace_writer_size(recording->writer);
    return totals;
}

struct trace_end recording_end(const struct recording *recording)
{
    const struct command *command = &recording->target.command;
    struct trace_end end = {recording->elapsed_ns, recording->end_reason};
    if (command->ending_signal && !recording->command_ended_first) {
        end.command_ending = COMMAND_STOPPED;
        end.command_code = (uint64_t)command->ending_signal;
    } else if (command->exited) {
        int status = command->wait_status;
        end.command_ending = WIFEXITED(status) ? COMMAND_EXITED : COMMAND_KILLED;
        end.command_code = (uint64_t)(WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status));
        end.command_elapsed_ns = command_elapsed_ns(command);
        end.command_ready_ns = minimum(command->ready_ns, end.command_elapsed_ns);
        end.command_cpu_ns = command->user_ns + command->kernel_ns;
    }
    return end;
}

const struct text_vector *recording_notes(const struct recording *recording)
{
    return &recording->sender.notes;
}

struct binary *recording_binary_with_key(const struct recording *recording, uint64_t key)
{
    return mapped_files_binary_with_key(recording->files, key);
}

struct binary *recording_binary(const struct recording *recording, uint64_t module)
{
    if (recording->circular)
        return recording_binary_with_key(recording,
                                         circular_written_key(recording->circular, module));
    return mapped_files_binary(recording->files, module);
}

void recording_wake_on(struct recording *recording, int fd)
{
    recording->wake_fd = fd;
}

void recording_rest_until(struct recording *recording, uint64_t time_ns)
{
    recording->rest_until_ns = time_ns;
}

void recording_flush_often(struct recording *recording, bool often)
{
    if (often && !recording->flushes_often)
        recording->next_flush_ns = 0;
    recording->flushes_often = often;
}

void recording_flush(struct recording *recording)
{
    recording->next_flush_ns = 0;
    collectors_call(recording->collectors, expect_full_flush);
    drain(recording);
}

void recording_call_resolver(struct recording *recording, void (*function)(void *context),
                             void *context)
{
    struct queue *queue = recording->sender.queue;
    struct call_message *call =
        queue_add(queue, (struct message){.kind = MESSAGE_CALL}, sizeof(*call));
    call->function = function;
    call->context = context;
    queue_publish(queue);
}

struct sender *recording_sender(struct recording *recording)
{
    return &recording->sender;
}

const char *recording_target_description(const struct recording *recording)
{
    return recording->target.description;
}

pid_t recording_fork(struct recording *recording)
{
    pid_t child = fork();
    if (child == 0)
        priority_restore(recording->scheduling);
    else if (child > 0)
        vector_push(&recording->children, (unsigned)child);
    return child;
}

void recording_reap_children(struct recording *recording)
{
    reap_children(recording, WNOHANG);
}
