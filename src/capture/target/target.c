#include "capture/target/target.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>

#include "base/arena.h"
#include "base/id_map.h"
#include "base/shell_word.h"
#include "base/suggest.h"
#include "base/target_text.h"
#include "base/text.h"
#include "os/file.h"
#include "os/linux_abi.h"
#include "system/control_group.h"
#include "system/perf_access.h"
#include "system/processes.h"

// Quotes the command for a shell, so that it can be run again.
static char *quote_command(char **arguments)
{
    struct buffer line = {0};
    for (char **argument = arguments; *argument; argument++) {
        buffer_append_text(&line, argument == arguments ? "" : " ");
        append_shell_word(&line, *argument);
    }
    return buffer_text(&line);
}

static struct error *no_process_named(const char *name)
{
    AUTO_VECTOR struct id_vector pids = {0};
    AUTO_VECTOR struct text_vector names = {0};
    CLEANUP(arena_deinit) struct arena arena = {0};
    process_list_all(&pids);
    struct task_status status;
    vector_for_each (pid, &pids)
        if ((pid_t)*pid != getpid() && task_read_status((pid_t)*pid, &status))
            vector_push(&names, arena_copy_text(&arena, status.name));
    AUTO_FREE char *near = suggest_names(name, &names);
    struct error *err = error_failure("no running process is named '%s'", name);
    return near ? error_advice(err, "did you mean %s?", near)
                : error_advice(err, "ps -e lists the names");
}

// A thread's id stands for its process.
static struct error *attach(struct target *target, pid_t tid, struct buffer *description)
{
    struct task_status status;
    int pidfd = task_read_status(tid, &status) ? sys_pidfd_open(status.pid) : (errno = ESRCH, -1);
    if (pidfd < 0)
        return error_advice(error_system(errno, "cannot attach to process %d", tid),
                            "ps -e lists the running ones");
    vector_push(&target->pidfds, (struct pollfd){.fd = pidfd, .events = POLLIN});
    if (id_vector_contains(&target->named_pids, (unsigned)status.pid))
        return NULL;
    vector_push(&target->named_pids, (unsigned)status.pid);
    buffer_printf(description, "%s%s (pid %d)", description->count ? ", " : "", status.name,
                  status.pid);
    return NULL;
}

static struct error *attach_all(struct target *target, const struct plan *plan)
{
    AUTO_VECTOR struct buffer description = {0};
    vector_for_each (pid, &plan->pids)
        TRY(attach(target, (pid_t)*pid, &description));
    if (plan->process_name) {
        AUTO_VECTOR struct id_vector named = {0};
        process_list_named(plan->process_name, &named);
        // A process that has just ended is not an error.
        vector_for_each (pid, &named)
            error_destroy(attach(target, (pid_t)*pid, &description));
        if (!target->named_pids.count)
            return no_process_named(plan->process_name);
    }
    target->description = text_copy(description.count ? buffer_text(&description) : "counters");
    if (target_has_exited(target))
        return error_failure("%s has already exited; name a running process", target->description);
    target->with_descendants = target->named_pids.count && !plan->no_children;
    target_refresh_threads(target);
    return NULL;
}

// If the kernel will not follow the group, we attach to the processes that are in it now.
static struct error *attach_cgroup(struct target *target, const char *name)
{
    TRY(control_group_find(name, &target->cgroup_folder));
    target->description = text_format(TARGET_CGROUP "%s", name);
    target->cgroup_fd = open(target->cgroup_folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (target->cgroup_fd < 0)
        return error_advice(error_system(errno, "cannot open %s", target->cgroup_folder),
                            "run with sudo");
    target->cgroup_refusal = perf_check_cgroup(target->cgroup_fd);
    target->follows_cgroup = !target->cgroup_refusal;
    target_refresh_threads(target);
    return target->running_pids.count ? NULL : take_pointer(target->cgroup_refusal);
}

// We need a descriptor for each thread on each CPU, and for each binary. A command, which has been
// forked by now, keeps the limit that it was given.
static void raise_descriptor_limit(struct rlimit *ret_old)
{
    if (getrlimit(RLIMIT_NOFILE, ret_old) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){ret_old->rlim_max, ret_old->rlim_max});
}

struct error *target_init(struct target *target, const struct plan *plan,
                          const struct signals *signals)
{
    if (plan->command) {
        TRY(command_init(&target->command, plan->command, plan->user, signals));
        vector_push(&target->threads,
                    (struct target_thread){target->command.pid, target->command.pid});
        target->description = quote_command(plan->command);
    }
    // If whoever started us ignores SIGCHLD, children would vanish without a status.
    signal(SIGCHLD, SIG_DFL);
    raise_descriptor_limit(&target->descriptor_limit);
    if (plan->cgroup)
        return attach_cgroup(target, plan->cgroup);
    if (!plan->whole_system)
        return plan->command ? NULL : attach_all(target, plan);
    AUTO_FREE char *command = target->description;
    target->description =
        text_format(TARGET_SYSTEM "%s%s", command ? TARGET_DURING : "", command ?: "");
    return NULL;
}

void target_deinit(struct target *target)
{
    command_deinit(&target->command);
    vector_for_each (pidfd, &target->pidfds)
        close(pidfd->fd);
    vector_deinit(&target->pidfds);
    if (target->cgroup_folder)
        cleanup_descriptor(&target->cgroup_fd);
    free(target->cgroup_folder);
    error_destroy(target->cgroup_refusal);
    vector_deinit(&target->named_pids);
    vector_deinit(&target->running_pids);
    vector_deinit(&target->forbidden_pids);
    vector_deinit(&target->threads);
    free(target->description);
    if (target->descriptor_limit.rlim_max)
        setrlimit(RLIMIT_NOFILE, &target->descriptor_limit);
}

static void refresh_processes(struct target *target)
{
    AUTO_VECTOR struct id_vector found = {0};
    if (target->cgroup_folder)
        control_group_list_processes(target->cgroup_folder, &found);
    else if (target->with_descendants)
        process_list_descendants(&target->named_pids, &found);
    target->running_pids.count = target->forbidden_pids.count = 0;
    vector_for_each (pid, &target->named_pids)
        vector_push(&target->running_pids, *pid);
    vector_for_each (pid, &found) {
        bool allowed = target->follows_cgroup || process_can_be_observed((pid_t)*pid);
        struct id_vector *list = allowed ? &target->running_pids : &target->forbidden_pids;
        vector_push(list, *pid);
    }
}

size_t target_refresh_threads(struct target *target)
{
    if (target->command.pid)
        return 0;
    refresh_processes(target);
    if (target->follows_cgroup)
        return 0;
    CLEANUP(id_map_deinit) struct id_map known = {0};
    vector_for_each (thread, &target->threads)
        id_map_number(&known, 0, (uint64_t)thread->tid);

    size_t new_count = 0;
    target->threads.count = 0;
    vector_for_each (pid, &target->running_pids) {
        AUTO_VECTOR struct id_vector tids = {0};
        process_list_threads((pid_t)*pid, &tids);
        vector_for_each (tid, &tids) {
            new_count += !id_map_get(&known, 0, *tid);
            vector_push(&target->threads, (struct target_thread){(pid_t)*pid, (pid_t)*tid});
        }
    }
    return new_count;
}

struct error *target_explain_open_failure(int number, pid_t pid)
{
    if (number == EMFILE)
        return error_failure("cannot open events for every thread on every CPU: too many open "
                             "files; raise the limit with: sudo prlimit --nofile=1048576 --pid $$");
    if (pid && (number == EACCES || number == EPERM))
        return error_failure("cannot attach to process %d: it is another user's, or has "
                             "privileges that you lack; run with sudo",
                             pid);
    return error_advice(error_system(number, "cannot open a perf event"),
                        "kerntide doctor shows what this machine can record");
}

struct error *target_start(struct target *target)
{
    return target->command.pid ? command_release(&target->command) : NULL;
}

bool target_has_exited(struct target *target)
{
    // A group that is empty can fill again, but one that was removed is gone for good.
    if (target->cgroup_folder)
        return faccessat(target->cgroup_fd, "cgroup.procs", F_OK, 0) < 0;
    if (!target->command.pid)
        return target->pidfds.count &&
               poll(target->pidfds.items, target->pidfds.count, 0) == (int)target->pidfds.count;
    command_reap(&target->command);
    return target->command.exited;
}
