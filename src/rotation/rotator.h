// Cuts a recording into periods, and writes each as a trace of its own.
//
// The recording goes to a ring, whose generations keep the recorder's memory flat. The rotator
// watches the same writer, and copies each row to the file of its time, so a row is in exactly one
// file. Rows can come late, so for a moment after a seam two files are open. Each file restates
// the threads that are alive at its start, and how they are blocked.
//
// While the disk is full, the periods wait in memory. Past MAX_ROTATION_BACKLOG the oldest is
// dropped.
#pragma once

#include "trace_writer/circular/circular.h"

#define MAX_ROTATION_BACKLOG (16 * MIB)

struct rotator;

// A period whose rows are all in its file. The file still lacks source lines and an index.
struct written_period {
    char *path;
    uint64_t inode, size, start_unix_ns;
    struct module_keys module_keys;
};

struct written_periods VECTOR_OF(struct written_period);

void written_periods_deinit(struct written_periods *periods);

// `writer` is the writer of `circular`, and has no rows yet. `folder` ends in a slash. The
// arguments must outlive the rotator.
struct rotator *rotator_create(const char *folder, const char *session, struct circular *circular,
                               struct trace_writer *writer);
void rotator_destroy(struct rotator *rotator);
DEFINE_DESTROYP(rotator)

// Call the next two functions on the writer's thread, just after a flush.

// Starts a period at `time_ns` on the recording's clock, which is `unix_ns` on the wall clock.
void rotator_rotate(struct rotator *rotator, uint64_t time_ns, uint64_t unix_ns);
// Closes the previous period. Any rows that still arrive for it go to the start of the current one.
void rotator_settle(struct rotator *rotator);

// The rest of this interface may be used on any thread.

struct rotator_status {
    uint64_t period_size; // The size of the latest period.
    uint64_t lost_samples, lost_events;
    int failure, loss_failure; // Why there is a backlog now, and why rows were lost: an errno or 0.
    bool wants_a_seam; // The latest period has grown too large for memory, or cannot be written.
};

struct rotator_status rotator_status(struct rotator *rotator);
// Moves the periods that have been written since the last call to the end of `ret`.
void rotator_take_written(struct rotator *rotator, struct written_periods *ret);
