// Opens each binary as soon as it is mapped, while it is still reachable.
//
// By the time a sample lands in a binary, its name may be gone, may lead to another file, or may
// only mean something inside a container. So it is opened through the process, checked against what
// the kernel says was mapped, and held open until the recording is over, or until the resolver of a
// circular recording releases it. A library inside another file is copied out of that. A binary
// that cannot be opened at all is rebuilt from the process's memory.
#pragma once

#include <stdatomic.h>

#include "binary/python_interpreter.h"
#include "binary/unwind/walk.h"
#include "capture/process_memory.h"

// The draining thread creates a mapped_file and then never changes it. The first group of members
// belongs to the resolver.
struct mapped_file {
    struct code_object code; // First, so that a walked frame's object casts to the file.
    uint32_t module;
    bool had_samples; // In an earlier generation.
    uint64_t taken_holds, last_use;

    // A reference count: one for each time that the file was sent to the resolver, until the
    // resolver drops them.
    _Atomic uint64_t holds;
    uint64_t key; // The same whenever this file is opened, and never 0.
    const char *path;
    struct bytes build_id;
    const char *problem; // Why there is no binary, or NULL.
    bool is_from_memory;
    // The file's header, segments and descriptor, which any thread may use. NULL if there is no
    // binary.
    const struct elf_file *layout;
    // See python/loader.h.
    bool was_inspected;
    struct python_interpreter python;
    unsigned python_flag; // A flag for the file's module.
};

struct placed_file {
    struct mapped_file *file; // NULL for generated code.
    uint64_t bias;
};

struct mapped_files;

// `search` must outlive the files.
struct mapped_files *mapped_files_create(struct symbol_search *search);
void mapped_files_destroy(struct mapped_files *files);
DEFINE_DESTROYP(mapped_files)

// The file whose code is in a mapping of thread `tid`.
struct placed_file mapped_files_open(struct mapped_files *files, pid_t tid,
                                     const struct executable_mapping *mapping);
// Returns the plain ELF file behind a mapping of any permission, or NULL.
struct mapped_file *mapped_files_find(struct mapped_files *files, pid_t tid,
                                      const struct executable_mapping *mapping);
// Finds the file that has code in `range`, by an ELF header in the memory before it.
struct placed_file mapped_files_open_loaded(struct mapped_files *files,
                                            const struct process_memory *memory,
                                            struct address_range range);
// Closes the files that have no holds.
void mapped_files_close_unused(struct mapped_files *files);
// Whether a file could not be held open, for lack of descriptors.
bool mapped_files_ran_out(const struct mapped_files *files);
// The binary that became `module` in the trace, or NULL. Call this only after the resolver has
// finished.
struct binary *mapped_files_binary(const struct mapped_files *files, uint64_t module);
// Like mapped_files_binary, by the file's key.
struct binary *mapped_files_binary_with_key(const struct mapped_files *files, uint64_t key);
