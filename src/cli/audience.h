// Who may read a result: nobody who could not read all that it was made from.
#pragma once

#include "trace_file/output_file.h"

// A zeroed audience is whoever the umask allows.
struct audience {
    struct output_limit limit;
    bool has_private_input;
    uid_t owner; // The owner of the last private input.
};

// "-" is standard input. A file that cannot be examined counts as private.
void audience_add_input(struct audience *audience, const char *path);
// For what is read from a session, or from a process's memory.
void audience_make_private(struct audience *audience);

// Refuses another user's file, which its owner could read whatever its mode.
MUST_CHECK struct error *audience_check_output(const struct audience *audience, const char *path);
