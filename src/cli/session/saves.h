// Saves a recording while it goes on.
//
// Each save is a forked child, which has the trace and the open binaries just as they were, and a
// single thread. So it can take its time, and read lines as `record` does, while the recorder pays
// only for the fork. Nothing here depends on who wants the save, or why.
#pragma once

#include "capture/session/hold.h"
#include "cli/recorder.h"

struct save {
    int fd;       // An empty file.
    int owner_fd; // Stays open for `done`, or is -1.
    // Takes over `err`. It is called in the child, unless there could be none.
    void (*done)(const struct save *save, struct error *err);
    void *context;
    // Called in the child before anything is written, or NULL.
    void (*prepare)(const struct save *save);
    // Filled in on the way.
    struct totals totals;
    enum end_reason reason;
    int write_failure; // Why the file has only a part of a circular recording, or 0.
};

struct saves {
    struct recorder *recorder;
    struct hold hold; // Its descriptor is readable when it is time to call `saves_advance`.
    VECTOR(struct save) waiting;
    bool stopped;
};

#define SAVES_NONE ((struct saves){.hold = HOLD_NONE})

MUST_CHECK struct error *saves_init(struct saves *saves, struct recorder *recorder);
void saves_deinit(struct saves *saves);

// The trace will have everything up to now. Takes over the descriptors.
void saves_add(struct saves *saves, struct save save);
// Starts those whose moment has been reached, and reaps those that are done. It never waits.
void saves_advance(struct saves *saves);
// Starts all that are waiting, and then stops the recording. Saves can still be added.
void saves_stop_recording(struct saves *saves);
