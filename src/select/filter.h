// The filters that a user gives for a trace. select/selection.h applies them, and nothing else
// reads them.
#pragma once

#include "base/vector.h"
#include "model/conditions.h"
#include "select/clock_time.h"

// A zeroed one keeps everything, and so does an empty list.
struct filter {
    struct id_vector pids, tids, cpus;
    struct text_vector processes, threads; // Names, patterns, ids, or NAME:ID.
    VECTOR(struct duration_condition) within;
    struct text_vector within_texts; // The conditions as the user typed them.
    unsigned modes;                  // A bit for each sample_mode; 0 for all.
    uint64_t from_ns, to_ns;
    bool has_to;
    bool from_counts_back, to_counts_back; // The time counts from the end of the trace.
    struct text_vector modules; // Keeps samples that landed in these, as a user names them.
    const char *source;
    struct clock_time from_clock, to_clock; // Replace `from_ns`, and `to_ns` with `has_to`.
    struct arena arena;
};

// The ways in which a filter can narrow a trace. Extracts store these bits.
enum narrowing {
    NARROWS_TIME = 1 << 0,
    NARROWS_PROCESSES = 1 << 1,
    NARROWS_THREADS = 1 << 2,
    NARROWS_CPUS = 1 << 3,
    NARROWS_MODES = 1 << 4,
    NARROWS_MODULES = 1 << 5,
    NARROWS_SOURCES = 1 << 6,
    NARROWS_WITHIN = 1 << 7, // To some threads, each at times of its own.
    NARROWS_TASKS = NARROWS_PROCESSES | NARROWS_THREADS | NARROWS_WITHIN,
    // All but those that only samples can answer.
    NARROWS_EVENTS = NARROWS_TIME | NARROWS_TASKS | NARROWS_CPUS | NARROWS_MODES,
};

void filter_deinit(struct filter *filter);
MUST_CHECK struct error *filter_add_within(struct filter *filter, const char *text);
// Whether a process or thread is one of those, or there are none.
bool filter_names_allow(const struct text_vector *names, const char *name, uint32_t id);
unsigned filter_narrows(const struct filter *filter);
// Whether the filter's times depend on where the trace ends.
bool filter_needs_end(const struct filter *filter);
// Appends the flags that give this filter, each after a space.
void filter_describe(const struct filter *filter, struct buffer *out);

extern const char *const mode_names[MODE_LIMIT];
