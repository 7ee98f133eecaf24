// The process behind `start --listen`. It is a child of the recorder and a client of the session,
// so no request can hold up the recording, and it ends with the recorder, however that ends.
#pragma once

#include "cli/listen/options.h"
#include "plan/plan.h"

// A zeroed one holds nothing.
struct server_process {
    const char *session_name;
    const struct plan *plan;
    struct listen_options options;
    struct server_report *report; // Shared by `start`, the recorder and the server.
    pid_t pid;                    // Known only in the recorder.
};

// Before the recorder is forked. `name` and `plan` must outlive it.
MUST_CHECK struct error *server_process_init(struct server_process *server, const char *name,
                                             const struct plan *plan,
                                             struct listen_options options);
// In the recorder, this returns once the server has gone and its address is free.
void server_process_deinit(struct server_process *server);
// For `struct session_companion`. Returns once the server listens.
MUST_CHECK struct error *server_process_start(void *context);
// Prints the server's address, and where its token is.
void server_process_announce(const struct server_process *server, bool quiet);
