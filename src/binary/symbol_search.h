// Finds the files that hold a binary's symbols.
//
// A file is accepted by its build ID, or by the checksum in a debug link. A name proves nothing: a
// rebuilt program has the same one, and its symbols would be confidently wrong. So a name counts
// only where there is nothing else, and only among the files that the user has pointed to.
#pragma once

#include "base/bytes.h"
#include "base/cleanup.h"
#include "base/error.h"

#define SYSTEM_DEBUG_DIRECTORY "/usr/lib/debug"

struct symbol_options {
    struct text_vector directories; // Searched to any depth.
    bool use_debuginfod;
    struct text_vector servers; // The URLs of symbol stores, for Windows images.
};

enum wanted_contents {
    WANT_DEBUG_INFO, // DWARF if possible, or else a symbol table.
    WANT_CODE,
};

struct elf_file;
struct symbol_search;

// Fails if a directory, debuginfod or a symbol server cannot be used.
MUST_CHECK struct error *symbol_search_create(const struct symbol_options *options,
                                              struct symbol_search **ret);
void symbol_search_destroy(struct symbol_search *search);
DEFINE_DESTROYP(symbol_search)

// Adds the file in which a trace says that symbols were found. Only a canonical, absolute path is
// accepted: any other would let a trace name a file that was unpacked beside it.
void symbol_search_add_recorded(struct symbol_search *search, const char *path);

// Returns the files that may name generated code: the files that the user named, and the perf maps
// and jitdumps under the directories that the user named.
const struct text_vector *symbol_search_code_maps(const struct symbol_search *search);

// A file that may be a Windows image or a PDB.
struct windows_file {
    const char *path;
    bool is_named; // The user gave its path, so its name need not match the wanted one.
};

struct windows_files VECTOR_OF(struct windows_file);

const struct windows_files *symbol_search_windows_files(const struct symbol_search *search);
// Returns NULL unless symbol servers were requested.
struct symbol_servers *symbol_search_servers(const struct symbol_search *search);

// Unpacking a kernel's thousands of compressed modules would take long, so the search knows only
// those that this has been called for. `name` is such as "[e1000e]".
void symbol_search_unpack_module(struct symbol_search *search, const char *name);

// Steps through the ELF files under the named directories, from position 0. `build_id` may be NULL.
const char *symbol_search_next_path(const struct symbol_search *search, size_t *position,
                                    struct bytes *build_id);
// DIRECTORY/.build-id/ab/cdef...SUFFIX, which the caller frees.
char *build_id_path(const char *directory, struct bytes build_id, const char *suffix);

// Looks in the named directories, the system's debug directory and perf's cache. NULL if there is
// none.
struct elf_file *symbol_search_by_build_id(struct symbol_search *search, struct bytes build_id,
                                           enum wanted_contents wanted);
// For a module without a build ID, whose `path` may also be such as "[kernel]" or "[e1000e]": the
// file under the named directories whose own path ends the most like it. NULL if there is none, or
// if different files are equally good.
struct elf_file *symbol_search_by_name(struct symbol_search *search, const char *path,
                                       enum wanted_contents wanted);
// The path of the ELF file that was named in the place of a directory. NULL unless there is just
// one.
const char *symbol_search_lone_file(const struct symbol_search *search, struct bytes *ret_build_id);
// Looks by build ID, and where `file` itself points. `path` is its name under the root `root_fd`,
// which is -1 for our own.
struct elf_file *symbol_search_debug_file(struct symbol_search *search, const struct elf_file *file,
                                          int root_fd, const char *path);
// Asks debuginfod, if that was requested. This may take long, so it is never done while recording.
struct elf_file *symbol_search_download(struct symbol_search *search, struct bytes build_id,
                                        enum wanted_contents wanted);

#define USEFULNESS_OF_DWARF 2
// 0 if `file` is NULL or lacks what is wanted; otherwise, higher for more of it.
int elf_file_usefulness(const struct elf_file *file, enum wanted_contents wanted);
