// The code that one process generates, as a binary whose addresses are the process's own.
//
// Its readers are its jitdumps and then its perf map. Its code comes from a jitdump, or else from
// the memory of the process. All of them change as the process runs, so an answer holds only for
// the time that the jitdumps have been advanced to.
#pragma once

#include <sys/types.h>

#include "binary/binary.h"
#include "binary/jitdump.h"
#include "binary/perf_map.h"

#define MAX_JITDUMPS 8

struct generated_binary {
    struct binary *binary; // Destroying it frees all of this.
    struct perf_map map;
    VECTOR(struct jitdump *) dumps;

    pid_t pid; // 0 if its memory is not to be read.
    // Copies of the process's first code pages, for the samples that are resolved after it has
    // ended.
    struct buffer pages;
    struct id_map page_numbers;
    bool gave_copy; // The last read of code came from `pages`, which may be out of date.
};

struct generated_binary *generated_binary_create(pid_t pid);
// Takes over `fd`. It is ignored if the binary has that file already, or has MAX_JITDUMPS.
void generated_binary_add_jitdump(struct generated_binary *generated, int fd);
// Copies a mapping that has just been made, if it is small.
void generated_binary_copy_mapping(struct generated_binary *generated, struct address_range range);
// Detaches from the process and closes all files. Only the names remain.
void generated_binary_close(struct generated_binary *generated);

// As jitdump_find_line.
unsigned generated_binary_find_line(const struct generated_binary *generated,
                                    process_address address, struct buffer *file);
