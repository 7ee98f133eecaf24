// Sums the stretches of paths, by thread, state, function, reason and lock.
//
// A stretch of running is often shorter than the time between two samples. So a thread's running
// time on the path is summed first, and then divided among the samples that fell on the path.
#pragma once

#include "analysis/path/walk.h"

// The time of one cause, while one lock was being waited for.
struct cause_time {
    uint32_t cause, lock;
    uint64_t ns, samples;
    uint32_t sampled_thread; // The thread, if it was running and has samples; or 0.
};

struct sampled_stack {
    uint32_t time, stack; // `time` is an index of `times`.
    uint64_t count;
};

// To initialise a tally, zero it and set `schedule`.
struct path_tally {
    struct schedule *schedule;
    VECTOR(struct cause_time) times;
    VECTOR(struct sampled_stack) stacks;
    struct id_map time_numbers, stack_numbers;
    struct id_vector recent; // By cause: the number of the time that it last added to, or 0.
    uint64_t total_ns;
};

void path_tally_deinit(struct path_tally *tally);
// The visitor's context is a `struct path_tally`.
stretch_visitor path_tally_add;

enum path_side {
    SIDE_CHOSEN,
    SIDE_USUAL,
    SIDE_COUNT,
};

struct path_row {
    uint32_t thread;
    bool has_several_threads;
    uint32_t cause; // One of the causes that the row sums.
    uint32_t lock;
    const char *function, *callers; // Or NULL.
    uint64_t ns[SIDE_COUNT];
};

// A zeroed struct is empty.
struct path_rows {
    VECTOR(struct path_row) all;
    bool joins_threads; // Threads of one name share a row.
    struct id_map numbers, parts;
    struct id_map place_numbers; // By stack.
    VECTOR(struct wait_place) places;
};

void path_rows_deinit(struct path_rows *rows);
void path_rows_add(struct path_rows *rows, const struct path_tally *tally, enum path_side side);
// Sorts the rows by descending time. No row can be added afterwards.
void path_rows_sort(struct path_rows *rows);
// Where a sample was, as a row has it.
const struct wait_place *path_rows_place(struct path_rows *rows, struct schedule *schedule,
                                         uint32_t stack);

extern const char *const activity_names[ACTIVITY_COUNT];
