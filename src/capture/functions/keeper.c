#include "capture/functions/keeper.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "capture/functions/stopped_loaders.h"
#include "capture/functions/trials.h"
#include "os/clock.h"
#include "os/descriptor_passing.h"
#include "os/file.h"

// The name omits "kerntide", so that killing us by name leaves the keeper to clean up.
#define PROCESS_NAME "probe-keeper"
#define LOADER_LOOK_MS 20
#define FIRST_ROUNDS 24
#define LATER_ROUNDS 12
// A child of the recorder that is saving a trace has the events too.
#define REMOVAL_TRIES 3000
#define REMOVAL_PAUSE_NS (20 * NS_PER_MS)

enum keeper_command {
    COMMAND_HOLD,
    COMMAND_CALIBRATE,
    COMMAND_RECALIBRATE,
};

static void close_all_but(int first, int second)
{
    unsigned low = (unsigned)minimum(first, second), high = (unsigned)maximum(first, second);
    if (low)
        close_range(0, low - 1, 0);
    close_range(low + 1, high - 1, 0);
    close_range(high + 1, ~0U, 0);
}

// A descriptor that comes with a command stays open.
static bool receive_command(int socket, uint8_t *ret)
{
    int held_fd;
    return receive_with_descriptor(socket, ret, 1, &held_fd) > 0;
}

static void serve_loaders_until_command(int socket, struct stopped_loaders *loaders,
                                        struct timing_state *state)
{
    struct pollfd commands = {socket, POLLIN};
    do
        stopped_loaders_update(loaders, state);
    while (state->holds_loaders && !poll(&commands, 1, loaders->count ? 1 : LOADER_LOOK_MS));
}

static _Noreturn void keep(int socket, const struct probe_group *group, struct timing_state *state)
{
    sigset_t all;
    sigfillset(&all);
    sigdelset(&all, SIGTRAP); // With SIGTRAP blocked, stepping over a breakpoint would fail.
    sigprocmask(SIG_SETMASK, &all, NULL);
    setsid();
    prctl(PR_SET_NAME, PROCESS_NAME);
    (void)!chdir("/");
    close_all_but(socket, group->tracefs_fd);
    static struct trials trials;
    static struct stopped_loaders loaders;
    for (uint8_t command;;) {
        serve_loaders_until_command(socket, &loaders, state);
        if (!receive_command(socket, &command))
            break;
        if (command != COMMAND_HOLD)
            trials_run(&trials, command == COMMAND_CALIBRATE ? FIRST_ROUNDS : LATER_ROUNDS, state);
        if (command == COMMAND_CALIBRATE)
            send(socket, &command, 1, MSG_NOSIGNAL);
    }
    // Nothing could be removed while a loader waited for a recorder that has been killed.
    state->served_ticket = UINT64_MAX;
    stopped_loaders_update(&loaders, state);
    close_all_but(group->tracefs_fd, group->tracefs_fd);
    for (unsigned i = 0; i < REMOVAL_TRIES && !probe_group_remove(group); i++)
        nanosleep(&(struct timespec){.tv_nsec = REMOVAL_PAUSE_NS}, NULL);
    _exit(EXIT_SUCCESS);
}

struct error *keeper_init(struct keeper *keeper, const struct probe_group *group,
                          struct timing_state *state)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return error_system(errno, "cannot start the process that keeps the probes");
    AUTO_CLOSE int ours = ends[0];
    AUTO_CLOSE int theirs = ends[1];
    pid_t pid = fork();
    if (pid < 0)
        return error_system(errno, "cannot start the process that keeps the probes");
    if (!pid)
        keep(theirs, group, state);
    state->keeper_tid = (uint64_t)pid;
    *keeper = (struct keeper){pid, take_descriptor(&ours)};
    return NULL;
}

void keeper_deinit(struct keeper *keeper, bool waits)
{
    if (!keeper->pid)
        return;
    shutdown(keeper->socket, SHUT_RDWR);
    close(keeper->socket);
    if (waits)
        waitpid(keeper->pid, NULL, 0);
}

static struct error *explain_silence(void)
{
    return error_failure("the process that keeps the probes has ended; record again, and leave "
                         "'" PROCESS_NAME "' running");
}

struct error *keeper_hold(const struct keeper *keeper, int fd)
{
    uint8_t command = COMMAND_HOLD;
    return send_with_descriptor(keeper->socket, &command, 1, fd) ? explain_silence() : NULL;
}

struct error *keeper_calibrate(const struct keeper *keeper)
{
    uint8_t command = COMMAND_CALIBRATE;
    return send(keeper->socket, &command, 1, MSG_NOSIGNAL) > 0 &&
                   recv(keeper->socket, &command, 1, 0) > 0
               ? NULL
               : explain_silence();
}

void keeper_recalibrate(const struct keeper *keeper)
{
    send(keeper->socket, &(uint8_t){COMMAND_RECALIBRATE}, 1, MSG_NOSIGNAL | MSG_DONTWAIT);
}
