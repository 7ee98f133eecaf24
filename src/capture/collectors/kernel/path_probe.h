// Finds the absolute path of each file that is opened.
//
// A tracepoint gives only the address of the path as it was typed, and by the time that we read the
// record, the process may be gone and its links and folders changed. So BPF programs do it at once.
// One notes the arguments as the call is entered. One runs as the call returns, and copies the
// names of the open file and of the folders above it into the tracer's ring; if the call failed,
// those of the folder that it started from, and the typed path. One follows forks, so that the
// others can leave alone every process that is not the target's.
#pragma once

#include "capture/collectors/kernel/tracer.h"
#include "system/bpf/programs.h"

// A zeroed one is not attached.
struct path_probe {
    struct bpf_programs *programs;
    VECTOR(int) holders;
};

// `handle` gets a record for `path_probe_read`, just before that of the call's return.
MUST_CHECK struct error *path_probe_open(struct path_probe *probe, struct tracer *tracer,
                                         record_handler *handle);
void path_probe_close(struct path_probe *probe);

// Replaces `ret_path`.
void path_probe_read(const struct kernel_record *record, struct buffer *ret_path,
                     bool *ret_closes_on_exec);
