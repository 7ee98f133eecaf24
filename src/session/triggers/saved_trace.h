// The outcome of a save that a condition asked for. The struct is sent between processes as it is.
#pragma once

#include "session/session.h"
#include "session/triggers/watcher.h"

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

// A session's saved traces follow its record, in the same file, so they can be read without asking
// the recorder, and outlive it.

// Returns false if the entry could not be written.
bool saved_list_add(const struct session *session, const struct saved_trace *saved);

// False after the last.
bool saved_list_read(const struct session *session, size_t index, struct saved_trace *ret);
