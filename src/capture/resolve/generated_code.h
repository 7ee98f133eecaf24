// The code that one process generates as it runs, named by its jitdumps and its perf map.
//
// Either file may be written long after the code has run. A perf map has no times, so it names
// whatever has no name yet. A jitdump has times, so a frame that is ahead of the file is kept with
// its time, and is looked up again once the file has come that far.
#pragma once

#include "binary/unwind/generated_rules.h"
#include "capture/message.h"
#include "capture/resolve/definitions.h"
#include "capture/resolve/jitdump_clock.h"
#include "trace/runtimes.h"

// A frame that the map may yet name.
struct unnamed_frame {
    process_address address;
    uint32_t id;       // 0 if the frame's generation has ended.
    uint64_t until_ns; // When that generation ended.
};

// A frame that was seen before its jitdump had been written up to its time.
struct early_frame {
    process_address address;
    uint32_t id, function;
    uint64_t time_ns;
};

struct generated_code {
    struct code_object code; // First, so that a walked frame's object casts to this struct.
    struct generated_binary *binary;
    struct generated_rules rules;
    enum runtime runtime;
    char *problem;               // What is wrong with a jitdump, or NULL.
    struct trace_module written; // The id is 0 until the module has a frame.

    // Where the perf map is, and who must own it.
    char path[64];
    pid_t pid;
    // A process may mount another /tmp, or drop root, after its first generated code. The first
    // location is kept too, as a look during its exit may find what was beneath its /tmp.
    struct map_location first, latest;
    int fd;
    uint64_t not_before_ns; // In wall time: an older file is from an earlier process of this pid.
    bool closed;
    bool is_needed; // The mark of a sweep.
    uint64_t next_read_ns;
    struct generated_code *parent; // Names what was inherited through fork.

    struct id_map frames;
    VECTOR(struct unnamed_frame) unnamed;

    struct jitdump_clock clock;
    uint64_t dumped_ns;               // When a jitdump was last seen to place a function.
    VECTOR(struct early_frame) early; // In order of time.
    struct id_map recent_early;       // By address: the frames that samples share until `split_ns`.
    uint64_t split_ns;
};

// Takes over `location`.
struct generated_code *generated_code_create(pid_t pid, struct map_location location,
                                             uint64_t not_before_ns);
void generated_code_destroy(struct generated_code *generated);

// The process has mapped the binary at `path`, which may tell its runtime.
void generated_code_note_file(struct generated_code *generated, const char *path);
// The process has made `range` executable.
void generated_code_note_mapping(struct generated_code *generated, struct address_range range);
void generated_code_add_jitdump(struct generated_code *generated,
                                const struct jitdump_message *message);
void generated_code_inherit(struct generated_code *generated, struct generated_code *parent,
                            struct definitions *definitions);
// To be called before a stack of the process is walked.
void generated_code_advance(struct generated_code *generated, struct definitions *definitions,
                            uint64_t time_ns);
uint32_t generated_code_frame(struct generated_code *generated, struct definitions *definitions,
                              process_address address, uint64_t time_ns);
// Names the frames that the files have named since they were seen.
void generated_code_catch_up(struct generated_code *generated, struct definitions *definitions);
// Catches up for the last time.
void generated_code_close(struct generated_code *generated, struct definitions *definitions);
// Forgets the trace's ids, and the frames that were last seen before `held_from_ns`.
void generated_code_end_generation(struct generated_code *generated, uint64_t now_ns,
                                   uint64_t held_from_ns);
