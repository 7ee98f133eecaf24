#include "cli/top/sampler.h"

#include <errno.h>
#include <poll.h>
#include <sys/wait.h>

#include "cli/top/packet.h"
#include "cli/top/sampler_process.h"
#include "os/clock.h"
#include "os/file.h"

// How late a window may be asked for, and still be whole.
#define HELD_MARGIN_NS (5 * NS_PER_SECOND)
// The last table is still printed after Ctrl-C, unless the recorder hangs for this long.
#define PATIENCE_MS 10000

void live_window_deinit(struct live_window *window)
{
    cleanup_descriptor(&window->fd);
    cleanup_descriptor(&window->details_fd);
    cleanup_descriptor(&window->socket);
}

static struct error *receive(int socket, struct packet *ret, int *ret_fd)
{
    if (!packet_receive(socket, ret, ret_fd))
        return error_failure("the process that records has died; see whether memory ran out");
    return packet_error(ret);
}

// After a signal to stop, it waits only `patience_ms` more.
static struct error *await_answer(struct sampler *sampler, int socket, int patience_ms,
                                  struct packet *ret, int *ret_fd)
{
    struct signals *signals = sampler->signals;
    struct pollfd watched[] = {{socket, POLLIN}, {signals->fd, POLLIN}};
    while (!watched[0].revents) {
        sampler->was_interrupted =
            poll(watched, ARRAY_COUNT(watched), signals->stop_signal ? patience_ms : -1) == 0;
        if (sampler->was_interrupted)
            return error_failure("interrupted");
        signals_read(signals);
    }
    return receive(socket, ret, ret_fd);
}

// Runs in the child, so the parent's options stay as they were parsed.
static _Noreturn void record(const struct sampler *sampler, int socket)
{
    struct record_options options = *sampler->options;
    if (sampler->has_switches)
        vector_push(&options.profiles.names, "waits");
    if (sampler->has_samples && !options.plan.pmu.sampled.count)
        plan_add_timer(&options.plan);
    run_sampler_process(&options, sampler->window_ns + sampler->interval_ns + HELD_MARGIN_NS,
                        socket);
}

struct error *sampler_start(struct sampler *sampler)
{
    AUTO_CLOSE int ours = -1, theirs = -1, unused = -1;
    TRY(packet_sockets(&ours, &theirs));
    pid_t pid = fork();
    if (pid < 0)
        return error_advice(error_system(errno, "cannot start a process to record with"),
                            "free some memory, and try again");
    if (pid == 0) {
        close(ours);
        record(sampler, theirs);
    }
    cleanup_descriptor(&theirs);
    sampler->pid = pid;
    sampler->socket = take_descriptor(&ours);
    sampler->has_stopped = sampler->has_target_exited = false;
    struct packet started = {0};
    struct error *err = await_answer(sampler, sampler->socket, PATIENCE_MS, &started, &unused);
    sampler->cadence = (struct cadence){started.time_ns, sampler->interval_ns};
    if (err)
        sampler_stop(sampler);
    return err;
}

void sampler_stop(struct sampler *sampler)
{
    if (!sampler->pid)
        return;
    cleanup_descriptor(&sampler->socket);
    // One of the recorder's children may be deep in a binary's debug information.
    if (sampler->was_interrupted)
        kill(-sampler->pid, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(sampler->pid, NULL, 0));
    sampler->pid = 0;
    vector_deinit(&sampler->ends_ns);
}

struct error *sampler_notice_stop(struct sampler *sampler)
{
    struct packet stopped;
    AUTO_CLOSE int unused = -1;
    TRY(receive(sampler->socket, &stopped, &unused));
    sampler->has_stopped = true;
    sampler->has_target_exited = stopped.has_target_exited;
    return NULL;
}

// The end of an earlier window is preferred: the recorder read the target's CPU time there.
static uint64_t choose_start(struct sampler *sampler, enum window_start start, uint64_t now_ns)
{
    uint64_t wanted_ns = now_ns - minimum(now_ns, sampler->window_ns);
    uint64_t slack_ns = minimum(sampler->interval_ns, sampler->window_ns) / 2;
    if (start == WINDOW_WITHOUT_GAP && sampler->window_ns == sampler->interval_ns)
        return sampler->ends_ns.count ? *vector_last(&sampler->ends_ns) : 0;
    if (wanted_ns < slack_ns)
        return 0;
    vector_for_each (end_ns, &sampler->ends_ns)
        if (*end_ns + slack_ns >= wanted_ns && *end_ns <= wanted_ns + slack_ns)
            return *end_ns;
    return wanted_ns;
}

struct error *sampler_take_window(struct sampler *sampler, enum window_start start,
                                  struct live_window *window)
{
    uint64_t now_ns = clock_now_ns();
    if (now_ns >= cadence_next_ns(&sampler->cadence))
        cadence_advance(&sampler->cadence, now_ns);
    uint64_t from_ns = choose_start(sampler, start, now_ns - sampler->cadence.start_ns);
    vector_retain(end_ns, &sampler->ends_ns, *end_ns > from_ns);

    // The previous window's process shares the recorder's memory, and so makes it copy pages.
    live_window_deinit(window);
    AUTO_CLOSE int theirs = -1;
    TRY(packet_sockets(&window->socket, &theirs));
    packet_send(sampler->socket, &(struct packet){PACKET_WINDOW, from_ns}, theirs);
    cleanup_descriptor(&theirs);
    struct packet answer = {0};
    TRY(await_answer(sampler, window->socket, PATIENCE_MS, &answer, &window->fd));
    window->end_ns = answer.time_ns;
    vector_push(&sampler->ends_ns, answer.time_ns);
    return NULL;
}

struct error *sampler_add_details(struct sampler *sampler, struct live_window *window)
{
    if (window->details_fd >= 0)
        return NULL;
    packet_send(window->socket, &(struct packet){PACKET_DETAILS}, -1);
    return await_answer(sampler, window->socket, 0, &(struct packet){0}, &window->details_fd);
}
