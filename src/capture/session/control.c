#include "capture/session/control.h"
#include "os/file.h"

#include <errno.h>
#include <sys/epoll.h>

static struct error *watch(const struct control *control, int fd, uint32_t events)
{
    if (epoll_ctl(control->fd, EPOLL_CTL_ADD, fd, &(struct epoll_event){events}) < 0)
        return error_system(errno, "cannot wait for requests");
    return NULL;
}

struct error *control_init(struct control *control, const struct session *session)
{
    *control = CONTROL_NONE;
    control->fd = epoll_create1(EPOLL_CLOEXEC);
    if (control->fd < 0)
        return error_system(errno, "cannot wait for requests");
    TRY(session_listen(session, &control->listener));
    // By its edge, or a connection that cannot be accepted for want of descriptors would spin us.
    return watch(control, control->listener, EPOLLIN | EPOLLET);
}

void control_deinit(struct control *control)
{
    vector_for_each (connection, &control->connections)
        close(*connection);
    vector_deinit(&control->connections);
    cleanup_descriptor(&control->listener);
    cleanup_descriptor(&control->fd);
}

struct error *control_watch(struct control *control, int fd)
{
    return watch(control, fd, EPOLLIN);
}

static void accept_connections(struct control *control)
{
    struct epoll_event ready[8];
    epoll_wait(control->fd, ready, sizeof(ready) / sizeof(*ready), 0);
    for (int connection; (connection = session_accept(control->listener)) >= 0;) {
        // If it cannot be watched, it is still looked at on every round.
        error_destroy(control_watch(control, connection));
        vector_push(&control->connections, connection);
    }
}

bool control_next(struct control *control, struct control_request *ret)
{
    accept_connections(control);
    for (size_t i = 0; i < control->connections.count;) {
        int connection = control->connections.items[i];
        int failure = session_receive(connection, &ret->asked, &ret->fd);
        if (failure == EAGAIN) {
            i++;
            continue;
        }
        control->connections.items[i] = control->connections.items[--control->connections.count];
        epoll_ctl(control->fd, EPOLL_CTL_DEL, connection, NULL);
        if (!failure) {
            ret->connection = connection;
            return true;
        }
        close(connection);
    }
    return false;
}

void control_request_deinit(struct control_request *request)
{
    cleanup_descriptor(&request->connection);
    cleanup_descriptor(&request->fd);
}
