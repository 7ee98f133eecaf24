// A child process that makes one reply. It can block without holding up the server, can be ended
// at any moment, and takes its memory with it.
#pragma once

#include <sys/types.h>

#include "serve/reply.h"

// A zeroed one is not running.
struct worker {
    pid_t pid;
    int pidfd; // Readable once the worker has exited.
    int reply_fd;
};

// Runs `work` in the child, which dies with this process. Returns an errno.
int worker_start(struct worker *worker, void (*work)(void *context, struct http_reply *reply),
                 void *context);
// Call this once the worker has exited.
void worker_finish(struct worker *worker, struct http_reply *ret);
// Kills the worker if it is running.
void worker_deinit(struct worker *worker);
