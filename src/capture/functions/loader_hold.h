// Keeps a program waiting while the libraries that it has just mapped get their probes.
//
// The dynamic loader calls a function for debuggers after it has mapped libraries, and before any
// of their code runs. A BPF program there takes a ticket, wakes the recorder, and waits until the
// recorder has read the mappings and attached. So not even the first call of a plugin is missed.
//
// The kernel cannot remove any uprobe while that program runs, and attaching waits for a removal
// that has begun. So the keeper takes over a wait that lasts: see stopped_loaders.h.
#pragma once

#include "capture/functions/layout.h"
#include "capture/stream.h"
#include "system/bpf/programs.h"

#define LOADER_FUNCTION "_dl_debug_state"

// A zeroed struct holds no thread.
struct loader_hold {
    struct timing_state *state;
    uint64_t *read_position;
    const uint64_t *write_position;
    uint64_t seen_ticket; // The last ticket taken before the rings were last read.
};

MUST_CHECK struct error *loader_hold_init(struct loader_hold *hold,
                                          const struct bpf_programs *programs,
                                          struct timing_state *state, struct stream_set *streams);
// Releases every waiting thread.
void loader_hold_deinit(struct loader_hold *hold);

// Call this after each read of the rings, once every mapping that they reported has its probes.
void loader_hold_serve(struct loader_hold *hold);
// Whether a thread is waiting for the next read of the rings.
bool loader_hold_is_urgent(const struct loader_hold *hold);
