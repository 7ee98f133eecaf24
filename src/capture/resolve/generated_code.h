// The code that one process generates as it runs, named by its perf map.
#pragma once

#include "binary/perf_map.h"
#include "binary/unwind/walk.h"
#include "capture/map_location.h"
#include "capture/resolve/definitions.h"

// A frame that the map may yet name.
struct unnamed_frame {
    process_address address;
    uint32_t id;       // 0 if it is of a generation that has ended.
    uint64_t until_ns; // When that ended.
};

struct generated_code {
    struct code_object code; // First, so that a walked frame leads back here.
    uint32_t module;

    // Where the map is, and whose it must be.
    char path[64];
    pid_t pid;
    // A process may mount another /tmp, or drop root, after its first generated code. The first
    // location is kept too, as a look during its exit may find what was beneath its /tmp.
    struct map_location first, latest;
    int fd;
    uint64_t not_before_ns; // In wall time: an older file is from an earlier process of this pid.
    bool closed;
    bool is_needed; // For whoever sweeps.
    uint64_t next_read_ns;
    struct perf_map map;
    struct generated_code *parent; // Names what was inherited through fork.

    struct id_map frames;
    VECTOR(struct unnamed_frame) unnamed;
};

// Takes over `location`.
struct generated_code *generated_code_create(pid_t pid, struct map_location location,
                                             uint64_t not_before_ns);
void generated_code_destroy(struct generated_code *generated);

void generated_code_inherit(struct generated_code *generated, struct generated_code *parent,
                            struct definitions *definitions);
uint32_t generated_code_frame(struct generated_code *generated, struct definitions *definitions,
                              process_address address, uint64_t time_ns);
// Names the frames that the map has named since they were seen.
void generated_code_catch_up(struct generated_code *generated, struct definitions *definitions);
// Catches up for the last time.
void generated_code_close(struct generated_code *generated, struct definitions *definitions);
// Forgets its ids, and the frames that were last seen before `held_from_ns`.
void generated_code_end_generation(struct generated_code *generated, uint64_t now_ns,
                                   uint64_t held_from_ns);
