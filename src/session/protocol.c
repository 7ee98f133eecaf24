#include "session/protocol.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/un.h>

#include "base/numbers.h"
#include "base/text.h"
#include "os/clock.h"
#include "os/descriptor_passing.h"
#include "os/file.h"

// Timeouts for the requests that are answered at once. A request that writes a trace has none.
#define DESCRIBE_TIMEOUT_SECONDS 2
#define ANSWER_TIMEOUT_SECONDS 5

// The path goes through /proc/self/fd, so it fits `sun_path` wherever the directory is.
static struct sockaddr_un address_of(const struct session *session)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d/%s.socket",
             session->directory_fd, session->name);
    return address;
}

static bool peer_is_own_user(int connection)
{
    struct ucred peer;
    socklen_t size = sizeof(peer);
    return getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
           peer.uid == geteuid();
}

static uint64_t timeout_seconds(enum session_verb verb)
{
    return verb == SESSION_DESCRIBE ? DESCRIBE_TIMEOUT_SECONDS : ANSWER_TIMEOUT_SECONDS;
}

// A request that ends a recording may have to wait for the saves before it.
static bool wait_for_answer(int connection, enum session_verb verb, struct stall_watch *watch)
{
    bool may_be_slow = verb == SESSION_SAVE || verb == SESSION_STOP || verb == SESSION_QUIT ||
                       verb == SESSION_FLUSH;
    uint64_t deadline_ns =
        may_be_slow ? UINT64_MAX : clock_now_ns() + timeout_seconds(verb) * NS_PER_SECOND;
    while (poll(&(struct pollfd){connection, POLLIN}, 1, STALL_CHECK_INTERVAL_MS) <= 0)
        if (stall_watch_check(watch) || clock_now_ns() >= deadline_ns)
            return false;
    return true;
}

static int exchange(const struct session *session, struct session_request *request, int fd,
                    struct stall_watch *watch, struct session_reply *ret)
{
    AUTO_CLOSE int connection = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (connection < 0)
        return errno;
    struct timeval timeout = {(time_t)timeout_seconds(request->verb)};
    setsockopt(connection, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof(timeout));
    struct sockaddr_un address = address_of(session);
    if (TEMP_FAILURE_RETRY(connect(connection, (struct sockaddr *)&address, sizeof(address))) < 0)
        return errno;
    int failure = peer_is_own_user(connection)
                      ? send_with_descriptor(connection, request, sizeof(*request), fd)
                      : EPERM;
    if (failure)
        return failure;
    if (!wait_for_answer(connection, request->verb, watch))
        return EAGAIN;
    ssize_t size = TEMP_FAILURE_RETRY(recv(connection, ret, sizeof(*ret), 0));
    return size < 0 ? errno : size == sizeof(*ret) ? 0 : ECONNRESET;
}

static struct error *ask(struct session *session, struct session_request *request, int fd)
{
    if (session->record.state == SESSION_STARTING)
        return session_check_recording(session);
    struct session_reply reply = {0};
    struct stall_watch watch = session_watch(session);
    int failure = exchange(session, request, fd, &watch, &reply);
    if (failure == EAGAIN)
        return session_explain_stall(session->name, &watch);
    if (failure == ECONNREFUSED || failure == ECONNRESET || failure == EPIPE) {
        struct error *err = error_failure(
            "session %s ended without answering; kerntide sessions shows how", session->name);
        err->number = ECONNRESET;
        return err;
    }
    if (failure)
        return error_system(failure, "cannot reach session %s", session->name);
    session->record = reply.record;
    return *reply.refusal ? error_failure("%.*s", SESSION_TEXT_SIZE, reply.refusal) : NULL;
}

struct error *session_ask(struct session *session, enum session_verb verb, const char *text, int fd)
{
    struct session_request request = {SESSION_VERSION, verb};
    snprintf(request.text, sizeof(request.text), "%s", text ?: "");
    return ask(session, &request, fd);
}

struct error *session_ask_to_reserve(struct session *session, uint64_t reserved_ns)
{
    struct session_request request = {SESSION_VERSION, SESSION_FLUSH};
    request.reserved_ns = reserved_ns;
    return ask(session, &request, -1);
}

struct error *session_ask_for_copy(struct session *session, struct copy_extent extent, int fd)
{
    struct session_request request = {SESSION_VERSION, SESSION_SAVE};
    request.extent = extent;
    return ask(session, &request, fd);
}

struct error *session_check_recording(const struct session *session)
{
    const char *name = session->name;
    switch (session->record.state) {
    case SESSION_RECORDING:
        return NULL;
    case SESSION_STARTING:
        return error_failure("session %s is still starting; wait for kerntide start to return",
                             name);
    case SESSION_DEAD:
        return error_failure("session %s has died; kerntide stop %s tells what is left of it", name,
                             name);
    default:
        return error_failure("session %s is no longer recording; get its trace with: kerntide "
                             "stop %s",
                             name, name);
    }
}

struct error *session_follow(const char *name, struct stall_watch *ret_watch, int *ret_fd)
{
    CLEANUP(session_deinit) struct session session = SESSION_NONE;
    TRY(session_init(&session, name));
    TRY(session_check_recording(&session));
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return error_system(errno, "cannot follow session %s", name);
    AUTO_CLOSE int ours = ends[0], theirs = ends[1];
    TRY(session_ask(&session, SESSION_FOLLOW, NULL, theirs));
    *ret_watch = session_watch(&session);
    *ret_fd = take_descriptor(&ours);
    return NULL;
}

struct error *session_listener_init(struct session_listener *listener,
                                    const struct session *session, int epoll_fd)
{
    struct sockaddr_un address = address_of(session);
    unlink(address.sun_path);
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    *listener = (struct session_listener){fd, epoll_fd};
    // Edge-triggered, or we would spin on a connection that we lack the descriptors to accept.
    if (fd < 0 || bind(fd, (struct sockaddr *)&address, sizeof(address)) < 0 ||
        listen(fd, SOMAXCONN) < 0 ||
        epoll_ctl(epoll_fd, EPOLL_CTL_ADD, fd, &(struct epoll_event){EPOLLIN | EPOLLET}) < 0)
        return error_system(errno, "cannot make a socket for session %s", session->name);
    return NULL;
}

void session_listener_deinit(struct session_listener *listener)
{
    vector_for_each (connection, &listener->connections)
        close(*connection);
    vector_deinit(&listener->connections);
    cleanup_descriptor(&listener->fd);
}

static void accept_connections(struct session_listener *listener)
{
    struct epoll_event ready[8];
    epoll_wait(listener->epoll_fd, ready, ARRAY_COUNT(ready), 0);
    for (int fd; (fd = accept4(listener->fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK)) >= 0;) {
        if (!peer_is_own_user(fd)) {
            close(fd);
            continue;
        }
        // If epoll refuses the connection, it is still polled on every round.
        epoll_ctl(listener->epoll_fd, EPOLL_CTL_ADD, fd, &(struct epoll_event){EPOLLIN});
        vector_push(&listener->connections, fd);
    }
}

// Returns 0, EAGAIN, or another errno if the connection should be dropped.
static int receive_request(int connection, struct session_request *ret, int *ret_fd)
{
    AUTO_CLOSE int fd = -1;
    ssize_t size = receive_with_descriptor(connection, ret, sizeof(*ret), &fd);
    if (size < 0)
        return errno;
    if (size != sizeof(*ret) || ret->version != SESSION_VERSION || ret->verb >= SESSION_VERB_LIMIT)
        return EPROTO;
    // The client has given up and told the user, who would not expect a late cancel to take effect.
    if (poll(&(struct pollfd){connection, POLLRDHUP}, 1, 0) > 0)
        return ECONNRESET;
    ret->text[sizeof(ret->text) - 1] = '\0';
    *ret_fd = take_descriptor(&fd);
    return 0;
}

int session_listener_next(struct session_listener *listener, struct session_request *ret,
                          int *ret_fd)
{
    accept_connections(listener);
    for (size_t i = 0; i < listener->connections.count;) {
        int connection = listener->connections.items[i];
        int failure = receive_request(connection, ret, ret_fd);
        if (failure == EAGAIN) {
            i++;
            continue;
        }
        listener->connections.items[i] = listener->connections.items[--listener->connections.count];
        epoll_ctl(listener->epoll_fd, EPOLL_CTL_DEL, connection, NULL);
        if (!failure)
            return connection;
        close(connection);
    }
    return -1;
}

void session_answer(int connection, const struct session_record *record, struct error *refusal)
{
    struct session_reply reply = {*record};
    snprintf(reply.refusal, sizeof(reply.refusal), "%s", refusal ? refusal->message : "");
    error_destroy(refusal);
    send(connection, &reply, sizeof(reply), MSG_NOSIGNAL);
}
