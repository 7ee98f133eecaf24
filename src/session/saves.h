// Saves a recording while it continues.
//
// Each save runs in a forked child, which has a single thread and a snapshot of the trace and the
// open binaries. The child can therefore take its time and read source lines as `record` does,
// while the recorder pays only for the fork. Nothing here depends on who wants the save, or why.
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
    // Filled in by `saves_add` and the child.
    struct totals totals;
    enum end_reason reason;
    int write_failure; // Why the file has only a part of a circular recording, or 0.
};

// For each save, the resolver pauses between two messages, so that the trace and the binaries are
// consistent at the fork. The kernel's rings are still drained meanwhile.
struct saves {
    int held_fd; // Readable once the resolver has paused.
    sem_t released;
    VECTOR(struct save) waiting;
};

// Queues a save of everything up to now. Takes over the save's descriptors.
void saves_add(struct recorder *recorder, struct save save);
// Starts each waiting save for which the resolver has paused, and reaps finished children. A
// timeout of -1 waits without limit.
void saves_advance(struct recorder *recorder, int timeout_ms);
