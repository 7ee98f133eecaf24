// Gives Python frames their ids. A source file is a module, and a line is an address in it.
#pragma once

#include "capture/python/reader.h"
#include "capture/resolve/definitions.h"

// Frames are keyed by their contents, never by their address in a process. Starts zeroed.
struct python_frames {
    struct id_map modules, functions, frames;
    uint32_t gap;
};

void python_frames_deinit(struct python_frames *frames);

// A function that `has_trampoline` gets the name that `python -X perf` gives its trampoline.
uint32_t python_frame_id(struct python_frames *frames, struct definitions *definitions,
                         const struct python_frame *frame, bool has_trampoline);
// Returns the frame that stands between Python frames and the native frames that could not be
// followed up to them.
uint32_t python_gap_id(struct python_frames *frames, struct definitions *definitions);
