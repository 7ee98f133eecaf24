// Saves a recording while it goes on.
//
// Each save is a forked child, which has the trace and the open binaries just as they were, and a
// single thread. So it can take its time, and read lines as `record` does, while the recorder pays
// only for the fork. Nothing here depends on who wants the save, or why.
#pragma once

#include <semaphore.h>

#include "base/totals.h"
#include "session/copy_extent.h"
#include "trace/rows.h"

struct recorder;

struct save {
    int fd;       // An empty file.
    int owner_fd; // Stays open for `done`, or is -1.
    // Takes over `err`. It is called in the child, unless there could be none.
    void (*done)(const struct save *save, struct error *err);
    void *context;
    // Called in the child before anything is written, or NULL.
    void (*prepare)(const struct save *save);
    struct copy_extent extent;
    // What the child does in place of writing a copy, or NULL.
    struct error *(*write)(struct recorder *recorder, struct save *save);
    // Filled in on the way.
    struct totals totals;
    enum end_reason reason;
    int write_failure; // Why the file has only a part of a circular recording, or 0.
};

// For each save, the resolver is held between two messages, so that the trace and the binaries are
// consistent at the fork. The rings are drained all the while.
struct saves {
    int held_fd; // Readable once the resolver is being held.
    sem_t released;
    VECTOR(struct save) waiting;
};

// The trace will have everything up to now. Takes over the descriptors.
void saves_add(struct recorder *recorder, struct save save);
// Starts those whose moment has been reached, and reaps those that are done. A timeout of -1 is
// none.
void saves_advance(struct recorder *recorder, int timeout_ms);
