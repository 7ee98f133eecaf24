// The binaries that a command is likely to map, found before it runs.
#pragma once

#include "base/arena.h"
#include "base/vector.h"

// Appends paths, which are in `arena`: the program's, or its interpreter's for a script; those of
// arguments that name programs, as `taskset 1 ./server` has; and those of their libraries. `user`
// is whom the command is to run as, or NULL.
void command_list_binaries(char *const *arguments, const char *user, struct arena *arena,
                           struct text_vector *ret);
