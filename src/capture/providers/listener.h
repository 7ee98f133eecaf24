// The socket on which programs that have just started hand over their memory.
//
// A descriptor waits in the socket for as long as we take, so even the events of a process that has
// exited by then are kept. Anyone can connect; only a caller that knows the session's secret is
// accepted.
#pragma once

#include <sys/types.h>

#include "abi/memory.h"
#include "base/error.h"
#include "base/vector.h"

struct listener {
    int fd;
    uint64_t secret;
    VECTOR(int) callers; // Connections that have sent nothing yet.
    bool overflowed;     // So many called at once that others may have been turned away.
};

// `listener_deinit` is safe after a failure.
MUST_CHECK struct error *listener_init(struct listener *listener, const struct kt_request *request);
void listener_deinit(struct listener *listener);

// `pid` is the sender of `fd`, as the kernel reports it. `fd` lasts for the call, and is -1 if a
// limit on descriptors kept it from arriving.
typedef void arrival_handler(void *context, pid_t pid, int fd);
// Never waits.
void listener_receive(struct listener *listener, arrival_handler *handler, void *context);

// Whether the recorder of another session is alive.
bool listener_exists(uint64_t session);
