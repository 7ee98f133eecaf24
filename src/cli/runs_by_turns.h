// The recordings of `compare --run`: two shell commands run alternately, so that a change in the
// machine's speed affects both alike.
#pragma once

#include <stdint.h>

#include "base/arena.h"
#include "capture/target/signals.h"
#include "cli/options.h"

#define DEFAULT_TURNS 10
#define MAX_TURNS 100000

struct turns_request {
    const char *commands[2];        // The old and the new.
    uint64_t count;                 // How many times each command runs.
    struct operands record_options; // The words, as `record` takes them.
    bool with_probes, ignores_failure;
    const char *folder; // To keep the traces in, or NULL.
};

// A zeroed one holds nothing.
struct runs_by_turns {
    struct text_vector paths;  // The old side's, and then the new side's.
    struct text_vector labels; // A label for each path.
    char *temporary_folder;
    struct signals signals;
    bool holds_signals;
};

// Stops at the first run that fails or is interrupted. Text is kept in `arena`. `*ret_status` is
// set if a signal stopped it.
MUST_CHECK struct error *runs_by_turns_init(struct runs_by_turns *runs,
                                            const struct turns_request *request,
                                            struct arena *arena, int *ret_status);
// Deletes the traces, unless they are to be kept. Until then, no signal ends the process.
void runs_by_turns_deinit(struct runs_by_turns *runs);
