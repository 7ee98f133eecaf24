// Makes the copier read Python frames as soon as a Python interpreter is seen.
#pragma once

#include "capture/mapped_files.h"
#include "capture/stream.h"

// The programs that the copier does not load at first.
#define PYTHON_PROGRAMS                                                                            \
    "python_at_sample", "python_before_record", "python_after_record", "python_after_probe"

// Call this for each mapped file, before sending it to the resolver.
void python_inspect_file(struct stream_set *streams, struct mapped_file *file);
// Call this before the command starts. If the command looks like Python, not even its first frames
// are missed.
void python_expect_command(struct stream_set *streams);
