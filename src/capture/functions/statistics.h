// Turns what the BPF programs have counted into rows of the table `probes`.
#pragma once

#include "capture/functions/programs.h"
#include "capture/functions/timed_functions.h"
#include "capture/sender.h"
#include "capture/task_table.h"

struct read_cell {
    struct cell_key key;
    struct bucket_cell cell;
    bool is_new; // Since the previous reading.
};

struct read_cells VECTOR_OF(struct read_cell);

// To initialise, zero the struct and set the first group of members.
struct call_statistics {
    struct sender *sender;
    const struct task_table *tasks;
    const struct timing_programs *programs;
    const struct timed_functions *functions;
    bool of_whole_system;

    struct read_cells last; // In order of their keys.
    size_t named_count;     // How many functions have been named.
    struct id_map called;   // The numbers of the functions that have been called.
};

void call_statistics_deinit(struct call_statistics *statistics);
// Sends the calls since the last time, and forgets the threads that have ended. With `is_last`, the
// calls that are under way count as unfinished. Returns whether there were any calls.
bool call_statistics_send(struct call_statistics *statistics, bool is_last);
// Whether a function of exactly that name has been called.
bool call_statistics_has_calls_of(const struct call_statistics *statistics, const char *name);
