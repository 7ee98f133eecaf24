#include "cli/listen/server_process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "capture/target/signals.h"
#include "cli/messages.h"
#include "os/file.h"
#include "os/linux_abi.h"
#include "serve/own_processes.h"
#include "serve/session_site.h"
#include "system/processes.h"

#define READY_FD (STDERR_FILENO + 1)
#define EXIT_TIMEOUT_MS 1000
#define REPORT_TEXT_SIZE (2 * PATH_MAX)

struct server_report {
    bool is_listening, is_on_network;
    enum error_kind failure_kind;
    char failure[REPORT_TEXT_SIZE];
    char place[2 * ADDRESS_SIZE];
    char token_path[PATH_MAX]; // Empty if there is no token.
};

struct error *server_process_init(struct server_process *server, const char *name,
                                  const struct plan *plan, struct listen_options options)
{
    struct server_report *report =
        mmap(NULL, sizeof(*report), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (report == MAP_FAILED)
        return error_system(errno, "cannot start a server");
    *server = (struct server_process){name, plan, options, report};
    return NULL;
}

void server_process_deinit(struct server_process *server)
{
    if (server->pid) {
        AUTO_CLOSE int pidfd = sys_pidfd_open(server->pid);
        kill(server->pid, SIGTERM);
        poll(&(struct pollfd){pidfd, POLLIN}, 1, EXIT_TIMEOUT_MS);
        kill(server->pid, SIGKILL);
        TEMP_FAILURE_RETRY(waitpid(server->pid, NULL, 0));
    }
    if (server->report)
        munmap(server->report, sizeof(*server->report));
}

static bool reaches_other_users(const struct plan *plan)
{
    if (plan->whole_system || plan->cgroup)
        return true;
    AUTO_VECTOR struct id_vector pids = {0};
    vector_for_each (pid, &plan->pids)
        vector_push(&pids, *pid);
    if (plan->process_name)
        process_list_named(plan->process_name, &pids);
    if (pids.count && !plan->no_children)
        process_list_descendants(&pids, &pids);
    vector_for_each (pid, &pids)
        if (process_is_another_users((pid_t)*pid) && process_can_be_observed((pid_t)*pid))
            return true;
    return false;
}

static struct error *open_site(const struct server_process *server, struct session_site *site)
{
    const struct plan *plan = server->plan;
    bool has_samples = plan->timer_period_ns || plan->pmu.sampled.count;
    TRY(session_site_init(site, (struct session_site_options){
                                    server->session_name, server->options.address,
                                    server->options.token_path, &plan->counters.paths, has_samples,
                                    plan_traces(plan, GROUP_CSWITCH), reaches_other_users(plan)}));
    vector_for_each (warning, &site->metrics.exposition.warnings)
        say_warning("%s", *warning);
    struct server_report *report = server->report;
    AUTO_FREE char *place =
        listening_socket_describe(&site->listener, has_samples ? PROFILE_PATH : METRICS_PATH);
    snprintf(report->place, sizeof(report->place), "%s", place);
    snprintf(report->token_path, sizeof(report->token_path), "%s", site->token_path ?: "");
    report->is_on_network = site->listener.reach == REACH_NETWORK;
    return NULL;
}

static struct error *leave_caller(void)
{
    AUTO_CLOSE int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (nothing < 0 || chdir("/") < 0 || dup2(nothing, STDIN_FILENO) < 0 ||
        dup2(nothing, STDOUT_FILENO) < 0 || dup2(nothing, STDERR_FILENO) < 0)
        return error_system(errno, "cannot put the server into the background");
    return NULL;
}

static struct error *serve(const struct server_process *server, pid_t recorder, int ready_fd)
{
    // The recorder's descriptors go, and with them the pipe on which `start` waits.
    if (dup2(ready_fd, READY_FD) < 0)
        return error_system(errno, "cannot start a server");
    closefrom(READY_FD + 1);
    CLEANUP(signals_deinit) struct signals signals = {.fd = -1};
    TRY(signals_init(&signals));
    if (prctl(PR_SET_PDEATHSIG, SIGTERM) < 0 || getppid() != recorder)
        return error_failure("the server lost its recorder as it started");
    CLEANUP(session_site_deinit) struct session_site site = {0};
    TRY(open_site(server, &site));
    TRY(leave_caller());
    server->report->is_listening = true;
    close(READY_FD);
    while (!signals.stop_signal) {
        http_server_run(site.server, signals.fd, -1);
        signals_read(&signals);
    }
    return NULL;
}

struct error *server_process_start(void *context)
{
    struct server_process *server = context;
    struct server_report *report = server->report;
    int ready[2];
    pid_t recorder = getpid(), pid = pipe2(ready, O_CLOEXEC) < 0 ? -1 : fork();
    if (pid < 0)
        return error_system(errno, "cannot start a server");
    if (pid == 0) {
        struct error *err = serve(server, recorder, ready[1]);
        if (err) {
            report->failure_kind = err->kind;
            snprintf(report->failure, sizeof(report->failure), "%s", err->message);
        }
        _exit(err ? EXIT_FAILURE : EXIT_SUCCESS);
    }
    server->pid = pid;
    close(ready[1]);
    // The server closes the pipe once it listens, or as it exits.
    TEMP_FAILURE_RETRY(poll(&(struct pollfd){ready[0], POLLIN}, 1, -1));
    close(ready[0]);
    if (report->is_listening)
        return NULL;
    return error_create(report->failure_kind, "%s",
                        *report->failure ? report->failure : "the server died as it started");
}

void server_process_announce(const struct server_process *server, bool quiet)
{
    const struct server_report *report = server->report;
    if (report->is_on_network)
        say_warning(
            "the token and the profiles cross the network unencrypted; on one that you do "
            "not trust, give only a port, and put a scraper or a TLS proxy on this machine");
    // The user has no other way to learn which port the kernel chose.
    if (!quiet || address_has_any_port(server->options.address))
        say("serving %s", report->place);
    if (!quiet && *report->token_path)
        say("clients must send the token in %s, as a bearer token or a password",
            report->token_path);
}
