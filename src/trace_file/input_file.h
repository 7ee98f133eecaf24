// Gives the reader the bytes of a file, a pipe or a socket.
//
// A file is read, not mapped: one that shrinks under a mapping kills the process.
#pragma once

#include "trace/reader.h"

struct event_feed;
struct model;

// Reads `fd` from its start, if it can seek, up to where it ends now. `fd` stays the caller's, to
// close or to append to. `name` is for messages.
MUST_CHECK struct error *trace_reader_create(int fd, const char *name, struct trace_reader **ret);

// Reads from a live stream once.
MUST_CHECK struct error *event_feed_read(struct event_feed *feed, struct model *model, int fd,
                                         const char *name);
