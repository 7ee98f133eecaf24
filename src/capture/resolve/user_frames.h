// Turns the places that a walk up a user stack passed into frames.
#pragma once

#include "binary/unwind/walk.h"
#include "capture/python/frames.h"
#include "capture/resolve/definitions.h"

// Starts zeroed.
struct user_frames {
    struct id_map in_unread_files; // Frames in other files are cached beside their unwind rules.
    uint32_t unmapped_frame;
    struct python_frames python;
};

void user_frames_deinit(struct user_frames *frames);
uint32_t user_frame(struct user_frames *frames, struct definitions *definitions,
                    struct walked_frame place, uint64_t time_ns);
