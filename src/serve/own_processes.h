// The caller's own processes, which are all that a server without a token tells of. Under sudo, the
// caller is the invoking user.
#pragma once

#include <stdbool.h>
#include <sys/types.h>

// Whether the process runs as anyone but the caller. False if it has gone.
bool process_is_another_users(pid_t pid);
