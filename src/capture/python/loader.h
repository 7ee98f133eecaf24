// Has the copier read Python frames, from the moment that a Python is met.
#pragma once

#include "capture/mapped_files.h"
#include "capture/stream.h"

// For the copier to leave out as it starts.
#define PYTHON_PROGRAMS                                                                            \
    "python_at_sample", "python_before_record", "python_after_record", "python_after_probe"

// For each file that is mapped, before the resolver hears of it.
void python_meet_file(struct stream_set *streams, struct mapped_file *file);
// Before the command starts. If it looks like Python, not even its first frames are missed.
void python_expect_command(struct stream_set *streams);
