// Saves, stops and cancels sessions from outside, whether their recorder is live, has finished or
// has died.
#pragma once

#include "session/protocol.h"
#include "trace/reader.h"
#include "trace_file/output_file.h"

// The caller frees it. The file need not exist, and if it is a link, that is not followed.
char *absolute_path(const char *path);
// Refuses a path that a session records to, unless that is the one named `except`, which may be
// NULL.
MUST_CHECK struct error *check_path_is_free(const char *path, const char *except);

// Each of these brings the session's record up to date.

// For a session that rotates: sees to it that its folder has everything up to now.
MUST_CHECK struct error *session_flush(struct session *session);
// For any other: gives a file with everything up to now, which the caller closes.
MUST_CHECK struct error *session_open_trace(struct session *session, struct copy_extent extent,
                                            int *ret_fd);
// Fills `file` and publishes it. Of a dead session, it gets what was left.
MUST_CHECK struct error *session_save(struct session *session, struct output_file *file);
// Puts the trace in `file`, which may be NULL unless the trace is in memory, and removes the
// session. The session stays live if `file` had room for only a part.
MUST_CHECK struct error *session_stop(struct session *session, struct output_file *file);
// Removes the session, and its file unless it had died. Of rotated files, only the last goes.
MUST_CHECK struct error *session_cancel(struct session *session);

// Replaces the reader with one of a copy that has lines and code, as far as the binaries are still
// there. It suits `struct folder_request`, and has no context.
MUST_CHECK struct error *add_missing_details(void *context, struct trace_reader **reader);

// For a copy of a live circular session that did not fit. `verb` is the command to run again.
MUST_CHECK struct error *explain_partial_copy(const struct session *session, const char *path,
                                              const char *verb);
// Says that it died, and what is left. The caller frees it.
char *describe_death(const struct session *session);
