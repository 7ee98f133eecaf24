#include "capture/target/command.h"

#include <errno.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "os/clock.h"
#include "os/file.h"
#include "system/account.h"
#include "system/processes.h"

#define TERMINATE_AFTER_NS (2 * NS_PER_SECOND)
#define KILL_AFTER_NS (7 * NS_PER_SECOND)
// A process that is not ours to signal, or is stuck in the kernel, cannot be waited out.
#define GIVE_UP_AFTER_NS (10 * NS_PER_SECOND)
// One signal often comes twice, as when timeout(1) sends it to us and to our group.
#define REPEAT_AFTER_NS (300 * NS_PER_MS)
#define CHECK_INTERVAL_MS 50

// The child sends a report just before exec, and another if it fails.
struct start_report {
    int number; // An errno, or 0.
    int is_from_exec;
    uint64_t exec_ns, ready_ns;
};

// The child keeps its privileges until it is released, so that the recorder can attach to it as an
// equal.
static _Noreturn void run_child(char **arguments, const struct account *account, int socket,
                                const sigset_t *mask)
{
    static char variable[COMMAND_MAX_VARIABLE_SIZE + 1];
    pid_t recorder = getppid();
    if (read(socket, variable, COMMAND_MAX_VARIABLE_SIZE) <= 0)
        _exit(EXIT_FAILURE);
    struct start_report failure = {account_become(account)};
    // SIGKILL gives the recorder no chance to end the command, so the kernel does it. A change of
    // user would clear this setting.
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (!failure.number && getppid() == recorder) {
        if (*variable)
            putenv(variable);
        sigprocmask(SIG_SETMASK, mask, NULL);
        struct start_report start = {.ready_ns = task_read_ready_ns(getpid())};
        start.exec_ns = clock_now_ns();
        send(socket, &start, sizeof(start), MSG_NOSIGNAL);
        execvp(arguments[0], arguments);
        failure = (struct start_report){errno, true};
    }
    send(socket, &failure, sizeof(failure), MSG_NOSIGNAL);
    _exit(EXIT_FAILURE);
}

// Returns the id of an exited child, which stays a zombie. Returns 0 if none has exited, and -1 if
// there is no child.
static pid_t peek_exited(idtype_t type, pid_t pid)
{
    siginfo_t info = {0};
    return waitid(type, (id_t)pid, &info, WEXITED | WNOHANG | WNOWAIT) < 0 ? -1 : info.si_pid;
}

struct error *command_init(struct command *command, char **arguments, const char *user,
                           const struct signals *signals)
{
    CLEANUP(account_deinit) struct account account = {0};
    if (user)
        TRY(account_init(&account, user));
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return error_system(errno, "cannot start %s", arguments[0]);
    AUTO_CLOSE int ours = ends[0];
    AUTO_CLOSE int theirs = ends[1];
    AUTO_VECTOR struct id_vector inherited = {0};
    if (peek_exited(P_ALL, 0) >= 0)
        process_list_children(getpid(), &inherited);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    pid_t pid = fork();
    if (pid < 0)
        return error_system(errno, "cannot start %s", arguments[0]);
    if (pid == 0) {
        close(ours);
        run_child(arguments, &account, theirs, &signals->original_mask);
    }
    *command = (struct command){
        .name = arguments[0], .pid = pid, .socket = take_descriptor(&ours), .inherited = inherited};
    inherited = (struct id_vector){0};
    return NULL;
}

void command_deinit(struct command *command)
{
    if (!command->pid)
        return;
    cleanup_descriptor(&command->socket);
    if (!command->exited && kill(command->pid, SIGKILL) == 0)
        waitpid(command->pid, NULL, 0);
    vector_deinit(&command->signalled);
    vector_deinit(&command->inherited);
    free(command->variable);
}

struct error *command_release(struct command *command)
{
    const char *variable = command->variable ?: "";
    if (send(command->socket, variable, strlen(variable) + 1, MSG_NOSIGNAL) < 0)
        return error_system(errno, "cannot start %s", command->name);
    // A successful exec closes the other end.
    struct start_report failure = {.exec_ns = clock_now_ns()};
    while (!failure.number) {
        command->exec_ns = failure.exec_ns;
        command->ready_before_ns = failure.ready_ns;
        if (recv(command->socket, &failure, sizeof(failure), MSG_WAITALL) != sizeof(failure))
            return NULL;
    }

    if (!failure.is_from_exec)
        return error_advice(error_system(failure.number, "cannot change to the user of --user"),
                            "in a container, allow CAP_SETUID and CAP_SETGID");
    struct error *err = error_system(failure.number, "cannot run %s", command->name);
    err->kind = failure.number == ENOENT ? ERROR_COMMAND_NOT_FOUND : ERROR_COMMAND_NOT_EXECUTABLE;
    if (failure.number != ENOENT)
        return error_advice(err, "check that it is a program, and that you may execute it");
    if (!strchr(command->name, '/') && access(command->name, X_OK) == 0)
        return error_advice(err, "it is not in PATH, so write ./%s", command->name);
    return error_advice(err, "check its name, and for a script its #! line");
}

static uint64_t timeval_ns(struct timeval time)
{
    return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_usec * NS_PER_US;
}

// Returns false if `pid` is not in the list.
static bool forget(struct id_vector *pids, unsigned pid)
{
    for (size_t i = 0; pids && i < pids->count; i++) {
        if (pids->items[i] == pid) {
            pids->items[i] = pids->items[--pids->count];
            return true;
        }
    }
    return false;
}

void command_list_children(const struct command *command, struct id_vector *ret)
{
    process_list_children(getpid(), ret);
    vector_for_each (pid, &command->inherited)
        forget(ret, *pid);
    if (command->workers)
        vector_for_each (pid, command->workers)
            forget(ret, *pid);
}

// Call this only if we have children. Listing them reads all of /proc, so it is the last resort.
static bool has_own_children(const struct command *command)
{
    bool has_others = command->inherited.count || (command->workers && command->workers->count);
    if (!command->exited || !has_others)
        return true;
    AUTO_VECTOR struct id_vector children = {0};
    command_list_children(command, &children);
    return children.count;
}

void command_check_exit(struct command *command)
{
    if (!command->pid || command->seen_exited_ns)
        return;
    uint64_t before_ns = clock_now_ns();
    if (peek_exited(P_PID, command->pid) == 0) {
        command->seen_running_ns = before_ns;
        return;
    }
    command->seen_exited_ns = clock_now_ns();
    uint64_t ready_ns = task_read_ready_ns(command->pid);
    command->ready_ns = ready_ns - minimum(ready_ns, command->ready_before_ns);
}

void command_note_thread_exit(struct command *command, pid_t pid, uint64_t clock_ns)
{
    if (pid == command->pid)
        command->thread_exit_ns = maximum(command->thread_exit_ns, clock_ns);
}

// The kernel's report is free of our own delay in waking. It is too early if the command was seen
// running after it: a large process takes long to tear down, and a set-user-ID exec is reported as
// an exit.
uint64_t command_elapsed_ns(const struct command *command)
{
    bool is_reported =
        command->thread_exit_ns > maximum(command->seen_running_ns, command->exec_ns);
    return (is_reported ? command->thread_exit_ns : command->seen_exited_ns) - command->exec_ns;
}

bool command_reap(struct command *command)
{
    for (;;) {
        pid_t pid = peek_exited(P_ALL, 0);
        if (pid == command->pid)
            command_check_exit(command);
        int status;
        struct rusage usage;
        if (pid <= 0 || wait4(pid, &status, WNOHANG, &usage) != pid)
            return pid >= 0 && has_own_children(command);
        if (forget(&command->inherited, (unsigned)pid) || forget(command->workers, (unsigned)pid))
            continue;
        command->user_ns += timeval_ns(usage.ru_utime);
        command->kernel_ns += timeval_ns(usage.ru_stime);
        if (pid == command->pid) {
            command->exited = true;
            command->wait_status = status;
        }
    }
}

// Sends the signal to each of the command's processes that is our child, and has not had it yet.
static void signal_children(struct command *command, int signal_number)
{
    AUTO_VECTOR struct id_vector children = {0};
    command_list_children(command, &children);
    vector_for_each (child, &children) {
        if (id_vector_contains(&command->signalled, *child))
            continue;
        vector_push(&command->signalled, *child);
        kill((pid_t)*child, signal_number);
        kill((pid_t)*child, SIGCONT);
    }
}

void command_ask_to_end(struct command *command, int signal_number, bool already_sent)
{
    command->ending_signal = signal_number;
    if (!already_sent)
        signal_children(command, signal_number);
}

bool command_wait_until_ended(struct command *command, struct signals *signals)
{
    uint64_t start_ns = clock_now_ns();
    unsigned known_stops = signals->stop_count;
    int sending = signals->from_terminal ? 0 : command->ending_signal;
    while (command_reap(command)) {
        uint64_t waited_ns = clock_now_ns() - start_ns;
        if (waited_ns > GIVE_UP_AFTER_NS)
            break;
        signals_read(signals);
        if (waited_ns < REPEAT_AFTER_NS)
            known_stops = signals->stop_count;

        int due = sending;
        if (waited_ns > KILL_AFTER_NS || signals->stop_count > known_stops)
            due = SIGKILL;
        else if (waited_ns > TERMINATE_AFTER_NS)
            due = SIGTERM;
        if (due != sending)
            command->signalled.count = 0;
        sending = due;
        if (sending)
            signal_children(command, sending);
        poll(&(struct pollfd){.fd = signals->fd, .events = POLLIN}, 1, CHECK_INTERVAL_MS);
    }
    return sending == SIGKILL;
}

int command_exit_status(const struct command *command, bool at_limit)
{
    if (!command->exited)
        return 128 + command->ending_signal;
    if (WIFEXITED(command->wait_status))
        return WEXITSTATUS(command->wait_status);
    int signal_number = WTERMSIG(command->wait_status);
    bool by_us = command->ending_signal && at_limit &&
                 (signal_number == SIGTERM || signal_number == SIGKILL);
    return by_us ? 0 : 128 + signal_number;
}
