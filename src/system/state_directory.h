// A directory that only its user can enter, for what outlives a command: sessions, claims on
// counters, and xperf's intervals.
#pragma once

#include <stdbool.h>

#include "base/error.h"

#define SESSION_DIRECTORY_VARIABLE "KERNTIDE_SESSION_DIR"
#define SESSION_DIRECTORY_ADVICE                                                                   \
    "set " SESSION_DIRECTORY_VARIABLE " to a private directory of your own"
#define SESSION_SUFFIX ".session"

// Gives -1 if the directory does not exist and `create` is false.
MUST_CHECK struct error *state_directory_open(bool create, int *ret_fd);
// The name of the session whose recorder this is, for the caller to free; or NULL.
char *session_of_this_process(int directory_fd);
