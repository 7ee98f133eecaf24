// Streams a recording's chunks to live followers. Each follower has a thread that writes to its
// socket, and a bounded backlog. A slow follower therefore never delays the recording: when its
// backlog is full, it gets a note and is disconnected.
#pragma once

#include "trace_writer/writer.h"

struct followers;

// Observes `writer`, which must not have flushed yet, and must not be written to after
// `followers_destroy`.
struct followers *followers_create(struct trace_writer *writer);
void followers_destroy(struct followers *followers);
DEFINE_DESTROYP(followers)

// Takes over `fd`, a stream socket, and sends it the definitions so far and all that follows.
MUST_CHECK struct error *followers_add(struct followers *followers, int fd);
// Removes the followers that have disconnected. Returns how many are left.
size_t followers_count(struct followers *followers);
// Gives the followers a moment to read their backlogs, then closes their sockets and joins their
// threads.
void followers_dismiss(struct followers *followers);
