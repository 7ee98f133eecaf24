// What the commands that steer a session share.
#pragma once

#include "cli/options.h"
#include "system/sessions.h"
#include "trace_file/output_file.h"

// Parses a command line whose one operand is a session.
MUST_CHECK struct error *parse_session_command(const struct cli_command *command,
                                               const struct cli_options *options, int count,
                                               char **arguments, const char **ret_name);
void add_quiet_option(struct cli_options *options, bool *quiet);

// The caller frees it. The file need not exist, and if it is a link, that is not followed.
char *absolute_path(const char *path);
// Refuses a path that a session records to, unless that is the one named `except`, which may be
// NULL.
MUST_CHECK struct error *check_path_is_free(const char *path, const char *except);

// Asks, if there is a recorder to ask. If there is none, or it exits instead of answering, this
// waits until it has gone and takes the session over, which is then no longer live.
MUST_CHECK struct error *ask_or_take_over(struct session *session, enum session_verb verb, int fd);
// After SESSION_QUIT. Fails only if the recorder stalls.
MUST_CHECK struct error *wait_until_quit(struct session *session);
// Opens the file that a session has written, if it is still where it was.
MUST_CHECK struct error *open_session_file(const struct session *session, int *ret_fd);
// Only if it is still where it was.
MUST_CHECK struct error *remove_session_file(const struct session *session);
// Fills `file` with what a session that is no longer live has left, and publishes it.
MUST_CHECK struct error *copy_session_file(const struct session *session, struct output_file *file);

// For a copy of a live circular session that did not fit. `verb` is the command to run again.
MUST_CHECK struct error *explain_partial_copy(const struct session *session, const char *path,
                                              const char *verb);
// Says that it died, and what is left. The caller frees it.
char *describe_death(const struct session *session);
// Repeats what the recorder has said since it went into the background.
void say_session_log(const struct session *session);
