// Talks to sessions: named recordings that run in the background, each in a process of its own.
//
// A request and its reply are one packet each, on a connection of their own.
#pragma once

#include "session/copy_extent.h"
#include "session/session.h"

// Opens a stream socket, which the caller closes, that carries a trace: the header, every
// definition so far, and then each chunk as it is flushed, about ten times a second. The stream has
// everything that happens after this call returns, and may have a little from before. It has no
// index.
//
// The `end` row marks a clean stop. A stream that closes without one is incomplete: the recorder
// died, or the follower fell too far behind and was cut off. After a cut-off, the last row is a
// note that begins with FOLLOWER_CUT_OFF, unless the session ended before the note was read.
MUST_CHECK struct error *session_follow(const char *name, struct stall_watch *ret_watch,
                                        int *ret_fd);

#define SESSION_TEXT_SIZE 4096

enum session_verb {
    SESSION_DESCRIBE,
    SESSION_MARK,   // Carries the text.
    SESSION_FOLLOW, // Carries a socket to write to.
    SESSION_SAVE,   // Carries an empty file and an extent. Answered once the file is complete.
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
    char refusal[SESSION_TEXT_SIZE]; // Empty on success.
};

// Asks a live session, and waits for the answer. `text` may be NULL, and `fd` -1. If the recorder
// exited without answering, the error's number is ECONNRESET; if it is stuck, ETIMEDOUT, and
// it will not act on the request later.
MUST_CHECK struct error *session_ask(struct session *session, enum session_verb verb,
                                     const char *text, int fd);
// `session_ask` for SESSION_FLUSH. A rotating session then also keeps all new rows in memory for
// `reserved_ns`, so that they can be copied.
MUST_CHECK struct error *session_ask_to_reserve(struct session *session, uint64_t reserved_ns);
// `session_ask` for a SESSION_SAVE of `extent`. The record's `totals.overwritten_ns` then tells
// where the copy begins on the session's clock.
MUST_CHECK struct error *session_ask_for_copy(struct session *session, struct copy_extent extent,
                                              int fd);
// Returns NULL if the session is recording, or else an error that gives its state.
MUST_CHECK struct error *session_check_recording(const struct session *session);

// The recorder's side of the socket, which never blocks on a client.
struct session_listener {
    int fd, epoll_fd;
    VECTOR(int) connections; // Accepted, with no request read yet.
};

// Makes `epoll_fd`, which stays the caller's, readable when there may be a request.
MUST_CHECK struct error *session_listener_init(struct session_listener *listener,
                                               const struct session *session, int epoll_fd);
// Closes the connections, so that waiting clients learn that no answer will come.
void session_listener_deinit(struct session_listener *listener);
// Returns the connection to answer on, or -1 if there is no request for now. `*ret_fd` is set to
// the descriptor that came with it, or -1. The caller closes both.
int session_listener_next(struct session_listener *listener, struct session_request *ret,
                          int *ret_fd);
// `refusal` is NULL for success, and is destroyed.
void session_answer(int connection, const struct session_record *record, struct error *refusal);
