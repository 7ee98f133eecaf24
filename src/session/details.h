// Adds source lines, inlined calls and hot code to a trace that the recorder has just written.
#pragma once

#include "trace_writer/circular/generation.h"

struct recorder;

// False for a pipe or a device.
bool can_be_read_back(int fd);

// `writer` has written the trace to `fd`, up to its end. `keys` are those of its modules, or NULL
// if the recording knows them. The process must have a single thread.
void add_details(const struct recorder *recorder, const struct module_keys *keys, int fd,
                 struct trace_writer *writer);
