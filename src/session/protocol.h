// Talks to sessions: named recordings that run in the background, each in a process of its own.
//
// A request and its reply are one packet each, on a connection of their own.
#pragma once

#include "session/copy_extent.h"
#include "session/session.h"

// Gives a stream socket, the caller's to close, that carries a trace: the header, every definition
// so far, and then each chunk as it is flushed, about ten times a second. It has everything that
// happens after this call returns, and may have a little from before. It has no index.
//
// The `end` row says that the recording stopped in order. A stream that closes without one is not
// whole: the recorder died, or the follower fell too far behind and was cut off. In that case the
// last row is a note that begins with FOLLOWER_CUT_OFF, unless the session ended before it was
// read.
MUST_CHECK struct error *session_follow(const char *name, struct stall_watch *ret_watch,
                                        int *ret_fd);

#define SESSION_TEXT_SIZE 4096

enum session_verb {
    SESSION_DESCRIBE,
    SESSION_MARK,   // With the text.
    SESSION_FOLLOW, // With a socket to write to.
    SESSION_SAVE,   // With an empty file and an extent. Answered once that is complete.
    SESSION_STOP,   // The recorder then holds its trace, or completes its file and exits.
    SESSION_QUIT,   // The recorder writes nothing more, removes the session, and exits.
    // Answered once all so far is written. `totals.elapsed_ns` is then a good start for a copy.
    SESSION_FLUSH,
    SESSION_VERB_LIMIT,
};

struct session_request {
    uint32_t version;
    enum session_verb verb;
    union {
        char text[SESSION_TEXT_SIZE];
        struct copy_extent extent;
        uint64_t reserved_ns;
    };
};

struct session_reply {
    struct session_record record;    // For a save, its totals are those of the saved trace.
    char refusal[SESSION_TEXT_SIZE]; // Empty if it was done.
};

// Asks a live session, and waits for the answer. `text` may be NULL, and `fd` -1. If the recorder
// exited without answering, the error's number is ECONNRESET; if it is stuck, ETIMEDOUT, and
// it will not act on the request later.
MUST_CHECK struct error *session_ask(struct session *session, enum session_verb verb,
                                     const char *text, int fd);
// The same for SESSION_FLUSH. For `reserved_ns` from now, a rotating session then also keeps in
// memory all that follows, for a copy.
MUST_CHECK struct error *session_ask_to_reserve(struct session *session, uint64_t reserved_ns);
// The same for SESSION_SAVE of a part. The record's `totals.overwritten_ns` then tells where the
// copy begins on the session's clock.
MUST_CHECK struct error *session_ask_for_copy(struct session *session, struct copy_extent extent,
                                              int fd);
// Says why a session that is not recording cannot do what needs that, or returns NULL.
MUST_CHECK struct error *session_check_recording(const struct session *session);

// The recorder's side, which never waits for whoever makes a request.
struct session_listener {
    int fd, epoll_fd;
    VECTOR(int) connections; // They have not asked yet.
};

// Makes `epoll_fd`, which stays the caller's, readable when there may be a request.
MUST_CHECK struct error *session_listener_init(struct session_listener *listener,
                                               const struct session *session, int epoll_fd);
// Those who are still waiting for an answer learn that there will be none.
void session_listener_deinit(struct session_listener *listener);
// Returns the connection to answer on, or -1 if there is no request for now. `*ret_fd` is set to
// the descriptor that came with it, or -1. The caller closes both.
int session_listener_next(struct session_listener *listener, struct session_request *ret,
                          int *ret_fd);
// `refusal` is NULL for success, and is destroyed.
void session_answer(int connection, const struct session_record *record, struct error *refusal);
