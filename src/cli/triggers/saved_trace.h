// What became of a save that a condition asked for. It passes between processes as it is.
#pragma once

#include <limits.h>

#include "base/text.h"
#include "base/totals.h"
#include "cli/triggers/watcher.h"

struct saved_trace {
    uint64_t unix_ns; // When the condition fired.
    struct totals totals;
    bool is_cramped; // The memory could not hold all the time that was asked for.
    bool is_partial; // The file had no room for all of it.
    bool is_last;    // No more will be saved.
    char condition[CAUSE_SIZE], cause[CAUSE_SIZE];
    char failure[CAUSE_SIZE]; // Empty if there is a file.
    char path[PATH_MAX];
};

// NULL if all went well. The caller frees it.
char *saved_trace_warning(const struct saved_trace *saved);
void say_saved_trace(const struct saved_trace *saved, bool quiet);
