// Adds to a trace what its binaries can tell: names, source lines, inlined calls, and the code of
// its hot functions.
//
// This is the last step of a recording, once the samples are safe on disk, and it is also all of
// `kerntide symbolize`. It only appends rows, and only what the trace does not have yet.
#pragma once

#include "binary/binary.h"
#include "model/model.h"
#include "trace_writer/writer.h"

struct symbolize_request {
    struct symbol_search *search;
    bool embed_source;
    // Leaves out what costs much and tells little, for `symbolize` to add if it is wanted: the
    // kernel's files, and the system's debug files of libraries with only a few samples.
    bool frugal;
    bool names_only;
    // Returns the binary that a module was recorded from, as a loan, or NULL. Without this
    // function, each binary is found by its build ID.
    struct binary *(*recorded_binary)(void *context, uint64_t module);
    void *context;
    // Opens the perf map that a process has written since, or returns -1. It may be NULL.
    int (*open_later_map)(const struct model *model, pid_t pid);
    // The searched folders that hold an archive's files, and are temporary. May be NULL.
    const struct text_vector *archive_folders;
};

struct module_outcome {
    uint32_t id;
    uint64_t old_flags;
    const char *old_faults;
    bool found;
    bool gained_code;
    bool gained_calls; // The debug files that its inlined calls lacked were found.
    // For generated code.
    bool lacks_generated_names;
    size_t named_frames;
};

// A zeroed outcome is empty.
struct symbolize_outcome {
    struct model *model; // Has the updated modules, and remarks on source files.
    VECTOR(struct module_outcome) modules;
};

void symbolize_outcome_deinit(struct symbolize_outcome *outcome);

// Both functions below take over `reader`.

// `writer` is positioned at the end of the trace that `reader` reads, before any index. The process
// must have a single thread.
void symbolize_append(struct trace_reader *reader, struct trace_writer *writer,
                      const struct symbolize_request *request, struct symbolize_outcome *ret);
// Writes a whole new trace to `fd`: what is intact of the old one, and the additions.
MUST_CHECK struct error *symbolize_copy(struct trace_reader *reader, int fd,
                                        const struct symbolize_request *request,
                                        struct symbolize_outcome *ret);
