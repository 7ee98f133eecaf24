// Finds a user's sessions, in the directory of system/state_directory.h.
//
// A session has three files there. NAME.session holds its record, and the recorder keeps it locked,
// so one that is unlocked with the recording unfinished has died. NAME.socket takes requests, and
// NAME.log is the recorder's standard error.
#pragma once

#include <limits.h>
#include <stdint.h>

#include "base/arena.h"
#include "base/error.h"
#include "base/totals.h"
#include "base/vector.h"
#include "system/stall_watch.h"
#include "system/state_directory.h"

// The version of the record and the requests, which pass between processes as raw bytes.
#define SESSION_VERSION 1

enum session_state {
    SESSION_STARTING,
    SESSION_RECORDING,
    SESSION_FINISHING, // Recording is over, and the recorder is completing its file.
    SESSION_HOLDING,   // Recording is over, and the trace is only in the recorder's memory.
    SESSION_FINISHED,  // The recorder has closed the file and gone.
    SESSION_DEAD,
};

struct session_record {
    uint32_t version;
    enum session_state state;
    uint64_t pid, start_unix_ns;
    uint64_t circular_size; // 0 if it records to its file.
    uint64_t device, inode; // Identify the session's file; 0 until there is one.
    int64_t write_failure;  // As `trace_writer_failure` returns it.
    struct totals totals;
    char target[256];
    char path[PATH_MAX]; // Absolute. It ends in a slash if the session rotates files in a folder.
};

struct session {
    const char *name;
    int directory_fd, record_fd;
    struct session_record record;
};

#define SESSION_NONE ((struct session){.directory_fd = -1, .record_fd = -1})

MUST_CHECK struct error *session_check_name(const char *name);
// Lists the sessions' names, sorted. The strings are in `arena`.
MUST_CHECK struct error *session_list(struct arena *arena, struct text_vector *ret);

// Finds a session, live or not. `name` must outlive `session`. If there is no such session, the
// error's number is ENOENT.
MUST_CHECK struct error *session_init(struct session *session, const char *name);
// Locks the name for this process, until it exits. The record is that of a dead session of this
// name, or else is zeroed.
MUST_CHECK struct error *session_init_claimed(struct session *session, const char *name);
void session_deinit(struct session *session);

static inline bool session_is_live(const struct session *session)
{
    return session->record.state < SESSION_FINISHED;
}

bool session_rotates(const struct session *session);

MUST_CHECK struct error *session_store_record(const struct session *session);
// A stall watch on the process that holds the session's lock.
struct stall_watch session_watch(const struct session *session);
// The error's number is ETIMEDOUT.
RETURNS_ERROR struct error *session_explain_stall(const char *name,
                                                  const struct stall_watch *watch);
// Waits until the recorder has gone, takes the session's lock, and reads the record again. Fails if
// the recorder stalls instead.
MUST_CHECK struct error *session_take_over(struct session *session);
// Removes the session's files. The caller must hold the lock.
void session_remove(const struct session *session);
bool session_was_removed(const struct session *session);

// Returns a descriptor, or -1 with errno set.
int session_open_log(const struct session *session, int flags);
