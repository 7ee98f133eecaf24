// What a user asks to keep of a trace. select/selection.h applies it, and nothing else reads it.
#pragma once

#include "base/vector.h"
#include "trace/rows.h"

// A zeroed one keeps everything, and so does an empty list.
struct filter {
    struct id_vector pids, tids, cpus;
    unsigned modes; // A bit for each sample_mode; 0 for all.
    uint64_t from_ns, to_ns;
    bool has_to;
    struct text_vector modules; // That a sample landed in, as a user names them.
    const char *source;
};

// The ways in which a filter can narrow a trace.
enum narrowing {
    NARROWS_TIME = 1 << 0,
    NARROWS_PROCESSES = 1 << 1,
    NARROWS_THREADS = 1 << 2,
    NARROWS_CPUS = 1 << 3,
    NARROWS_MODES = 1 << 4,
    NARROWS_MODULES = 1 << 5,
    NARROWS_SOURCES = 1 << 6,
    NARROWS_TASKS = NARROWS_PROCESSES | NARROWS_THREADS,
    // All but those that only samples can answer.
    NARROWS_EVENTS = NARROWS_TIME | NARROWS_TASKS | NARROWS_CPUS | NARROWS_MODES,
};

void filter_deinit(struct filter *filter);
unsigned filter_narrows(const struct filter *filter);
// Appends the flags that give it, each after a space.
void filter_describe(const struct filter *filter, struct buffer *out);

extern const char *const mode_names[MODE_LIMIT];
