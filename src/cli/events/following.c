#include "cli/events/following.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>

#include "base/text.h"
#include "cli/messages.h"
#include "os/file.h"
#include "session/protocol.h"
#include "trace_file/input_file.h"

static volatile sig_atomic_t is_interrupted;

static void note_interruption(int number)
{
    is_interrupted = true;
}

struct error *following_init(struct following *following, const char *session, struct model *model,
                             struct event_feed *feed)
{
    // The signals are not blocked, so that a second one works while a write to a full pipe is
    // stuck.
    struct sigaction action = {.sa_handler = note_interruption,
                               .sa_flags = (int)SA_RESETHAND | SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    TRY(session_follow(session, &following->recorder, &following->fd));
    following->session = session;
    following->feed = feed;
    following->model = model;
    if (isatty(STDERR_FILENO))
        say("following %s; Ctrl-C ends this, and leaves the session running", session);
    return NULL;
}

void following_deinit(struct following *following)
{
    cleanup_descriptor(&following->fd);
}

// A stall is only a warning, since the stream resumes when the recorder does.
static void tell_of_stall(struct following *following)
{
    bool has_stalled = stall_watch_check(&following->recorder);
    if (has_stalled && !following->has_told_of_stall) {
        struct error *stall = session_explain_stall(following->session, &following->recorder);
        say_warning("%s", stall->message);
        error_destroy(stall);
    }
    following->has_told_of_stall = has_stalled;
}

struct error *following_wait(struct following *following, int output_fd)
{
    // A pipe whose reader has gone is an error to poll, though nothing is asked of it.
    struct pollfd watched[] = {{following->fd, POLLIN}, {output_fd}};
    sigset_t all, usual;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &usual);
    const struct timespec timeout = {.tv_nsec = STALL_CHECK_INTERVAL_MS * NS_PER_MS};
    int ready = is_interrupted ? 1 : ppoll(watched, ARRAY_COUNT(watched), &timeout, &usual);
    int failure = ready < 0 ? errno : 0;
    sigprocmask(SIG_SETMASK, &usual, NULL);
    if (failure && failure != EINTR)
        return error_system(failure, "cannot wait for the session");

    if (!ready)
        tell_of_stall(following);
    following->has_lost_output = watched[1].revents;
    if (watched[0].revents)
        TRY(event_feed_read(following->feed, following->model, following->fd, "the session"));
    following->was_interrupted = is_interrupted;
    if (following->was_interrupted)
        event_feed_stop(following->feed);
    return NULL;
}

struct error *following_check_ending(const struct following *following)
{
    const struct model *model = following->model;
    if (model->has_end)
        return NULL;
    struct short_text time = format_duration(model->duration_ns);
    if (model->incidents.count &&
        text_starts_with(vector_last(&model->incidents)->text, FOLLOWER_CUT_OFF))
        return error_failure("the output fell too far behind the session, which cut it off at %s "
                             "and records on; filter it, or read the trace after kerntide stop",
                             time.text);
    return error_failure("the session broke off at %s, so later events are missing: it was "
                         "cancelled or killed, or this fell too far behind; see kerntide sessions",
                         time.text);
}
