#include "cli/top/sampler_process.h"

#include <errno.h>
#include <poll.h>
#include <sys/epoll.h>

#include "capture/sender.h"
#include "cli/top/packet.h"
#include "import/symbolize/symbolize.h"
#include "os/file.h"
#include "trace_file/input_file.h"

static struct binary *recorded_binary(void *recording, uint64_t module)
{
    return recording_binary(recording, module);
}

static struct error *copy_with_details(const struct recorder *recorder, int window_fd, int *ret_fd)
{
    const struct symbol_options *symbols = recorder->options.symbols;
    struct symbolize_request request = {
        recorder->search, .frugal = !symbols->directories.count && !symbols->use_debuginfod,
        .recorded_binary = recorded_binary, .context = recorder->recording};
    CLEANUP(symbolize_outcome_deinit) struct symbolize_outcome outcome = {0};
    struct trace_reader *reader;
    TRY(file_create_in_memory("window", ret_fd));
    TRY(trace_reader_create(window_fd, "the window", &reader));
    return symbolize_copy(reader, *ret_fd, &request, &outcome);
}

// Runs in the save's child, which lives for as long as the window is shown. The child has the
// window's binaries open, so it can read them even if they were deleted or belong to a container.
static void serve_window(const struct save *save, struct error *err)
{
    const struct recorder *recorder = save->context;
    struct packet request;
    struct packet answer = {PACKET_TRACE, save->totals.overwritten_ns + save->totals.elapsed_ns};
    bool has_failed = err;
    packet_answer(save->owner_fd, answer, err, save->fd);
    for (int unused; !has_failed && packet_receive(save->owner_fd, &request, &unused);) {
        AUTO_CLOSE int fd = -1;
        err = copy_with_details(recorder, save->fd, &fd);
        packet_answer(save->owner_fd, answer, err, fd);
    }
}

// False once the socket is closed.
static bool take_request(struct recorder *recorder, int socket)
{
    struct packet request;
    AUTO_CLOSE int answer_fd = -1;
    if (!packet_receive(socket, &request, &answer_fd))
        return false;
    int fd;
    struct error *err = file_create_in_memory("window", &fd);
    if (err)
        packet_answer(answer_fd, (struct packet){PACKET_TRACE}, err, -1);
    else
        saves_add(recorder, (struct save){fd, take_descriptor(&answer_fd), serve_window, recorder,
                                          .extent = {request.time_ns, .names_only = true}});
    return true;
}

static void serve(struct recorder *recorder, int socket)
{
    bool is_wanted = true;
    while (is_wanted && recorder_continue(recorder, false))
        if (poll(&(struct pollfd){socket, POLLIN}, 1, 0) > 0)
            is_wanted = take_request(recorder, socket);
    recorder_stop(recorder);
    bool has_exited = recording_end(recorder->recording).reason == END_TARGET_EXITED;
    packet_send(socket, &(struct packet){PACKET_STOPPED, .has_target_exited = has_exited}, -1);
    while (take_request(recorder, socket))
        recording_reap_children(recorder->recording);
    recording_wait(recorder->recording);
}

static struct error *start(struct recorder *recorder, struct record_options *options,
                           uint64_t held_ns, struct signals *signals, int socket)
{
    TRY(record_options_complete(options));
    TRY(signals_init(signals));
    struct recorder_options given = recorder_options_of(options, NULL);
    given.held_ns = held_ns;
    TRY(recorder_init(recorder, given, signals, -1));
    if (epoll_ctl(recorder->wake_fd, EPOLL_CTL_ADD, socket, &(struct epoll_event){EPOLLIN}) < 0)
        return error_system(errno, "cannot wait for requests");
    return recorder_start(recorder, NULL);
}

_Noreturn void run_sampler_process(struct record_options *options, uint64_t held_ns, int socket)
{
    // The terminal's signals are for the parent. A recorder that Ctrl-Z stopped would lose samples.
    setpgid(0, 0);
    struct signals signals = {.fd = -1};
    struct recorder recorder = {0};
    struct error *err = start(&recorder, options, held_ns, &signals, socket);
    if (err) {
        packet_answer(socket, (struct packet){PACKET_STARTED}, err, -1);
    } else {
        uint64_t start_ns = recording_sender(recorder.recording)->start_ns;
        packet_send(socket, &(struct packet){PACKET_STARTED, start_ns}, -1);
        serve(&recorder, socket);
    }
    recorder_deinit(&recorder);
    _exit(EXIT_SUCCESS);
}
