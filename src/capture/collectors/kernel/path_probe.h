// Finds the absolute path of each file that is opened.
//
// A tracepoint gives only the address of the path as it was typed, and by the time that we read the
// record, the process may be gone and its links and folders changed. So BPF programs resolve the
// path at once. One saves the arguments as the call is entered. Another runs as the call returns,
// and copies the names of the open file and of the folders above it into the tracer's ring. If the
// call failed, it copies the names of the folder that it started from, and the typed path.
#pragma once

#include "capture/collectors/kernel/tracer_probe.h"

// `handle` gets a `struct path_record`, just before the record of the call's return.
MUST_CHECK struct error *path_probe_open(struct tracer_probe *probe, struct tracer *tracer,
                                         record_handler *handle);

// Replaces `ret_path`.
void path_record_read(const struct kernel_record *record, struct buffer *ret_path);
