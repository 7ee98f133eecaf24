// Saves, stops and cancels sessions from outside, whether their recorder is live, has finished or
// has died.
#pragma once

#include "session/protocol.h"
#include "trace/reader.h"
#include "trace_file/output_file.h"

// The caller frees the result. The file need not exist, and a symbolic link in the last component
// is not followed.
char *absolute_path(const char *path);
// Refuses a path that a session records to, unless that is the one named `except`, which may be
// NULL.
MUST_CHECK struct error *check_path_is_free(const char *path, const char *except);

// Each function below refreshes the session's record.

// Makes a rotating session write everything up to now to its folder.
MUST_CHECK struct error *session_flush(struct session *session);
// Opens a trace of everything up to now, for a session that does not rotate. The caller closes it.
MUST_CHECK struct error *session_open_trace(struct session *session, struct copy_extent extent,
                                            int *ret_fd);
// Fills `file` and publishes it. For a dead session, the file gets what the recorder left.
MUST_CHECK struct error *session_save(struct session *session, struct output_file *file);
// Puts the trace in `file`, which may be NULL unless the trace is in memory, and removes the
// session. The session stays live if `file` had room for only a part.
MUST_CHECK struct error *session_stop(struct session *session, struct output_file *file);
// Removes the session, and its file unless the recorder had died. A rotating session loses only its
// last period.
MUST_CHECK struct error *session_cancel(struct session *session);

// Replaces the reader with one for a copy that has source lines and code from the binaries that
// still exist. This is a `complete` callback for `struct folder_request`, and ignores `context`.
MUST_CHECK struct error *add_missing_details(void *context, struct trace_reader **reader);

// The error for a copy of a live circular session that did not fit. `verb` is the command to run
// again.
MUST_CHECK struct error *explain_partial_copy(const struct session *session, const char *path,
                                              const char *verb);
// A message that says that the session died, and what it left. The caller frees it.
char *describe_death(const struct session *session);
