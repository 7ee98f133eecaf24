// Opens each binary as soon as it is mapped, while it can still be had.
//
// By the time a sample lands in it, its name may be gone, may lead to another file, or may only
// mean something inside a container. So it is opened through the process, checked against what the
// kernel says was mapped, and held open until the recording is over, or until the resolver of a
// circular one lets go of it.
#pragma once

#include <stdatomic.h>

#include "binary/unwind/walk.h"
#include "system/processes.h"

// The draining thread makes these and never changes them; the first group is the resolver's.
struct mapped_file {
    struct code_object code; // First, so that a walked frame leads back here.
    uint32_t module;
    bool had_samples; // In an earlier generation.
    uint64_t taken_holds, last_use;

    // One for each time that `mapped_files_open` gave it, until the resolver takes them off.
    _Atomic uint64_t holds;
    uint64_t key; // The same whenever this file is opened, and never 0.
    const char *path;
    struct bytes build_id;
    const char *problem; // Why there is no binary, or NULL.
};

struct mapped_files;

// `search` must outlive the files.
struct mapped_files *mapped_files_create(struct symbol_search *search);
void mapped_files_destroy(struct mapped_files *files);
DEFINE_DESTROYP(mapped_files)

// The file behind a mapping of thread `tid`, and the mapping's bias. NULL for generated code.
struct mapped_file *mapped_files_open(struct mapped_files *files, pid_t tid,
                                      const struct executable_mapping *mapping, uint64_t *ret_bias);
// Closes those that nothing holds.
void mapped_files_close_unused(struct mapped_files *files);
// Whether one could not be held open, for want of descriptors.
bool mapped_files_ran_out(const struct mapped_files *files);
// The binary that became `module` in the trace, or NULL. Only once the resolver has finished.
struct binary *mapped_files_binary(const struct mapped_files *files, uint64_t module);
// The same by its file's key.
struct binary *mapped_files_binary_with_key(const struct mapped_files *files, uint64_t key);
