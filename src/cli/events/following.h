// Feeds a reader from a running session, until that stops or the user has seen enough.
#pragma once

#include "model/event_feed.h"
#include "system/stall_watch.h"

struct following {
    int fd;
    const char *session;
    struct stall_watch recorder;
    bool has_told_of_stall;
    struct model *model;
    struct event_feed *feed;
    bool was_interrupted, has_lost_output;
};

#define FOLLOWING_NONE ((struct following){.fd = -1})

// `model` is a live one. From now on, the first SIGINT or SIGTERM only ends the feed.
MUST_CHECK struct error *following_init(struct following *following, const char *session,
                                        struct model *model, struct event_feed *feed);
void following_deinit(struct following *following);

// Waits for more of the session, for a signal, or for the reader of `output_fd` to go away.
// `output_fd` may be -1.
MUST_CHECK struct error *following_wait(struct following *following, int output_fd);
// Once the stream has closed: fails unless the session ended in order.
MUST_CHECK struct error *following_check_ending(const struct following *following);
