// How the command of a recording ended.
#pragma once

#include "model/model.h"

// A command that the recorder stopped has not failed, whatever its status.
static inline bool command_failed(const struct trace_end *end)
{
    return end->command_ending == COMMAND_KILLED ||
           (end->command_ending == COMMAND_EXITED && end->command_code);
}

// What follows "the command", such as "exited with status 7". NULL if the trace does not say.
const char *describe_command_ending(const struct trace_end *end, struct arena *arena);
