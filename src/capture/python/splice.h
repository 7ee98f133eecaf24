// Puts a sample's Python frames into its native stack.
//
// One call of the interpreter's C function runs one or more Python frames, and keeps a struct in
// its native frame. That struct's address says which native frame they replace, so no symbol is
// needed. What else the interpreter does for a line of Python is counted as that line's own time:
// its functions next to a Python frame are left out if they have no name, are part of its API,
// carry out an operator or only pass a call on.
#pragma once

#include "capture/message.h"
#include "capture/python/frames.h"
#include "capture/resolve/unwinders.h"
#include "capture/resolve/user_frames.h"

// What the copier added to the sample, which is nothing unless its thread runs Python.
struct bytes python_records_of(const struct sample_message *sample);

struct python_splice {
    struct user_frames *user_frames;
    struct definitions *definitions;
    const struct range_map *address_space;
    const struct sample_message *sample;
    const struct user_walk *walk; // With all its frames.
};

// Appends the user's frames to `frames`, leaf first; or returns false if there are no Python
// frames. `ret_is_cut` says whether the outer ones were past the limit.
bool python_splice(const struct python_splice *splice, struct id_vector *frames, bool *ret_is_cut);
