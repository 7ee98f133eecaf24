// Opens the file behind a mapping of a running process, whatever has become of its name.
#pragma once

#include "system/processes.h"

struct elf_file;

// At most one of `elf` and `other_fd` is set.
struct mapping_source {
    struct elf_file *elf;
    int other_fd; // The mapped file if it is not a whole ELF file; or -1.
    int failure;  // An errno, if there is neither.
};

// `path` is the mapping's, without the mark of a deleted file.
struct mapping_source mapping_source_open(pid_t tid, const struct executable_mapping *mapping,
                                          const char *path);
void mapping_source_deinit(struct mapping_source *source);
int mapping_source_fd(const struct mapping_source *source);
