#include "stat/run.h"

#include <errno.h>
#include <fcntl.h>

#include "base/bytes.h"
#include "base/target_text.h"
#include "os/clock.h"
#include "os/file.h"

void stat_run_deinit(struct stat_run *run)
{
    vector_for_each (group, &run->groups)
        counting_group_deinit(group);
    vector_deinit(&run->groups);
}

static struct error *find_target(struct measurement *measurement, const struct signals *signals,
                                 struct target *ret)
{
    const struct stat_options *options = measurement->options;
    AUTO_CLOSE int kept = options->reserves_output ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0) : -1;
    if (kept >= 0)
        dup2(STDERR_FILENO, STDOUT_FILENO);
    struct error *err = target_init(ret, &options->plan, signals);
    if (kept >= 0)
        dup2(kept, STDOUT_FILENO);
    return err;
}

static void describe_target(struct measurement *measurement, const struct target *target)
{
    const struct plan *plan = &measurement->options->plan;
    AUTO_VECTOR struct buffer text = {0};
    buffer_append_text(&text, target->description);
    if (!measurement->options->with_arguments)
        text.count = target_length_without_arguments(target->description);
    for (size_t i = 0; plan->cpus.count && i < measurement->cpus.count; i++)
        buffer_printf(&text, "%s%u",
                      i                             ? ","
                      : measurement->cpus.count > 1 ? ", on CPUs "
                                                    : ", on CPU ",
                      measurement->cpus.items[i]);
    measurement->description = arena_copy_text(&measurement->answer.arena, buffer_text(&text));
}

static struct error *open_group(struct measurement *measurement, struct stat_event *first,
                                const struct target *target, struct counting_group *ret)
{
    const struct stat_options *options = measurement->options;
    struct counting_scope scope = {target, options->plan.whole_system ? &measurement->cpus : NULL};
    vector_for_each (event, &measurement->events)
        scope.user_only |= event->user_only && events_are_together(event, first);
    AUTO_VECTOR struct pmu_event_list members = {0};
    measurement_list_group(measurement, first, &members);
    struct error *err = counting_group_init(ret, &members, scope);
    // Unlike a command, a process that is running may be one that we cannot count at all.
    if (!err || !options->plan.command)
        return err;
    if (options->strict)
        return error_context(err, "--strict");
    const char *reason = arena_take_message(&measurement->answer.arena, err);
    vector_for_each (event, &measurement->events)
        if (!event->reason && events_are_together(event, first))
            event->reason = reason;
    return NULL;
}

static struct error *open_groups(struct stat_run *run, struct measurement *measurement,
                                 unsigned pass, const struct target *target)
{
    vector_for_each (event, &measurement->events) {
        vector_push(&run->groups, {0});
        if (event_is_counted_in(event, pass) && measurement_is_first_of_group(measurement, event))
            TRY(open_group(measurement, event, target, vector_last(&run->groups)));
    }
    return NULL;
}

// A thread that starts meanwhile may or may not inherit the events, so they are all opened afresh.
// It can also take a leader's context with it, and the kernel then refuses the next member.
static struct error *attach(struct stat_run *run, struct measurement *measurement, unsigned pass,
                            struct target *target)
{
    for (int attempt = 1;; attempt++) {
        struct error *err = open_groups(run, measurement, pass, target);
        bool has_changed = target_refresh_threads(target) > 0;
        bool is_disturbed = err ? err->number == EINVAL && target->running_pids.count : has_changed;
        if (!is_disturbed || attempt == MAX_ATTACH_ATTEMPTS) {
            measurement->missed_threads |= has_changed;
            return err;
        }
        error_destroy(err);
        stat_run_deinit(run);
    }
}

static struct error *note_forbidden(struct measurement *measurement, const struct target *target)
{
    size_t count = target->forbidden_pids.count;
    if (!count || measurement->run_count)
        return NULL;
    struct error *refusal =
        target_explain_open_failure(EACCES, (pid_t)target->forbidden_pids.items[0]);
    if (measurement->options->strict)
        return error_context(refusal, "--strict");
    answer_warn(&measurement->answer, "%zu running descendant%s not counted: %s", count,
                count == 1 ? " was" : "s were", refusal->message);
    error_destroy(refusal);
    return NULL;
}

// Waits for a signal, the end of a process or `deadline_ns`, if that is not 0.
static void wait_for_change(const struct target *target, const struct signals *signals,
                            uint64_t deadline_ns)
{
    AUTO_VECTOR VECTOR(struct pollfd) waited = {0};
    vector_push(&waited, {.fd = signals->fd, .events = POLLIN});
    vector_for_each (pidfd, &target->pidfds)
        if (!pidfd->revents)
            vector_push(&waited, *pidfd);
    uint64_t left_ns = deadline_ns - minimum(deadline_ns, clock_now_ns());
    struct timespec timeout = timespec_from_ns(left_ns);
    ppoll(waited.items, waited.count, deadline_ns ? &timeout : NULL, NULL);
}

static enum run_ending wait_for_end(struct target *target, struct signals *signals,
                                    uint64_t deadline_ns)
{
    for (;;) {
        signals_read(signals);
        if (signals->stop_signal)
            return RUN_INTERRUPTED;
        if (target_has_exited(target))
            return RUN_TARGET_EXITED;
        if (deadline_ns && clock_now_ns() >= deadline_ns)
            return RUN_TIME_IS_UP;
        wait_for_change(target, signals, deadline_ns);
    }
}

static void end_command(struct command *command, struct signals *signals)
{
    command_ask_to_end(command, signals->stop_signal ?: SIGTERM, signals->from_terminal);
    command_wait_until_ended(command, signals);
}

struct error *stat_run_init(struct stat_run *run, struct measurement *measurement, unsigned pass,
                            struct signals *signals)
{
    CLEANUP(target_deinit) struct target target = {0};
    TRY(find_target(measurement, signals, &target));
    if (!measurement->description)
        describe_target(measurement, &target);
    TRY(attach(run, measurement, pass, &target));
    TRY(note_forbidden(measurement, &target));

    uint64_t start_ns = clock_now_ns(), duration_ns = measurement->options->plan.duration_ns;
    vector_for_each (group, &run->groups)
        counting_group_start(group);
    TRY(target_start(&target));
    if (measurement->options->announce && !measurement->run_count)
        measurement->options->announce(measurement->description, duration_ns);
    run->ending = wait_for_end(&target, signals, duration_ns ? start_ns + duration_ns : 0);

    // A command that is interrupted is counted to its end, as it would be had it been run alone.
    struct command *command = &target.command;
    if (command->pid && run->ending == RUN_INTERRUPTED)
        end_command(command, signals);
    vector_for_each (group, &run->groups)
        counting_group_stop(group);
    run->elapsed_ns = clock_now_ns() - start_ns;
    if (!command->pid)
        return NULL;
    if (run->ending == RUN_TIME_IS_UP)
        end_command(command, signals);
    run->left_processes = run->ending == RUN_TARGET_EXITED && command_reap(command);
    run->status = command_exit_status(command, run->ending == RUN_TIME_IS_UP);
    run->user_ns = command->user_ns;
    run->kernel_ns = command->kernel_ns;
    return NULL;
}
