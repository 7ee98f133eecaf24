#include "capture/providers/listener.h"

#include <errno.h>

#include "abi/request.h"
#include "os/descriptor_passing.h"
#include "os/file.h"

// Descriptors that wait here count against their user's limit on open files, usually 1,024, past
// which none of that user's programs could pass one.
#define BACKLOG 512
// Neither a flood of callers nor their silence may hold up the recording.
#define MAX_CALLS_AT_ONCE (2 * BACKLOG)
#define MAX_SILENT_CALLERS 256

#define SOCKET_TYPE (SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC)

struct error *listener_init(struct listener *listener, const struct kt_request *request)
{
    *listener = (struct listener){socket(AF_UNIX, SOCKET_TYPE, 0), request->secret};
    struct sockaddr_un address;
    socklen_t length = kt_session_address(request->session, &address);
    if (listener->fd < 0 || bind(listener->fd, (struct sockaddr *)&address, length) < 0 ||
        listen(listener->fd, BACKLOG) < 0)
        return error_advice(error_system(errno, "cannot listen for programs with providers"),
                            "allow kerntide to use local sockets");
    return NULL;
}

void listener_deinit(struct listener *listener)
{
    cleanup_descriptor(&listener->fd);
    vector_for_each (caller, &listener->callers)
        close(*caller);
    vector_deinit(&listener->callers);
}

// Returns false if the caller has sent nothing yet.
static bool receive_from_caller(const struct listener *listener, int caller,
                                arrival_handler *handler, void *context)
{
    uint64_t secret = 0;
    AUTO_CLOSE int fd = -1;
    if (receive_with_descriptor(caller, &secret, sizeof(secret), &fd) < 0)
        return errno != EAGAIN;
    struct ucred peer;
    socklen_t size = sizeof(peer);
    if (secret == listener->secret &&
        getsockopt(caller, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.pid)
        handler(context, peer.pid, fd);
    return true;
}

void listener_receive(struct listener *listener, arrival_handler *handler, void *context)
{
    size_t kept = 0, count = listener->callers.count;
    for (size_t i = 0; i < count; i++) {
        int caller = listener->callers.items[i];
        if (receive_from_caller(listener, caller, handler, context) ||
            count - i > MAX_SILENT_CALLERS)
            close(caller);
        else
            listener->callers.items[kept++] = caller;
    }
    listener->callers.count = kept;

    for (int i = 0; i < MAX_CALLS_AT_ONCE && listener->callers.count < 2 * MAX_SILENT_CALLERS;
         i++) {
        int caller = accept4(listener->fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (caller < 0)
            return;
        listener->overflowed |= i == BACKLOG;
        if (receive_from_caller(listener, caller, handler, context))
            close(caller);
        else
            vector_push(&listener->callers, caller);
    }
}

bool listener_exists(uint64_t session)
{
    AUTO_CLOSE int fd = socket(AF_UNIX, SOCKET_TYPE, 0);
    struct sockaddr_un address;
    socklen_t length = kt_session_address(session, &address);
    return connect(fd, (struct sockaddr *)&address, length) == 0 || errno != ECONNREFUSED;
}
