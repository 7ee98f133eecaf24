// Makes the saves that conditions ask for, each once the time after its firing has been recorded.
//
// The files are named after the recording's own: FILE-001.tide, FILE-002.tide and so on. A name
// that is taken is skipped, so no file is ever replaced.
#pragma once

#include "session/saves.h"
#include "session/triggers/saved_trace.h"

// A zeroed one saves nothing.
struct autosave {
    char *stem;
    unsigned next_number;
    uint64_t started_count;
    bool is_waiting;         // For the time after the first of the watcher's firings,
    uint64_t size_at_firing; // when this much had been recorded.
    VECTOR(struct running_save *) running;
};

// Before recording starts.
MUST_CHECK struct error *autosave_init(struct recorder *recorder);
void autosave_deinit(struct autosave *autosave);

// Starts the saves that are due, and gives the next that has ended, in the order of their firings.
// False if there is none. Once the recorder has stopped, all are due, and it waits for each.
bool autosave_next(struct recorder *recorder, struct saved_trace *ret);
