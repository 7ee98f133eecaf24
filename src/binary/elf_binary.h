// The image of a binary that is an ELF file, together with whichever debug file belongs to it.
#pragma once

#include "binary/binary.h"
#include "binary/elf_file.h"

// Takes over `file`, and `root_fd`: the root directory under which `path` names it, or -1 for our
// own. `search` must outlive the binary.
struct binary *binary_create(struct elf_file *file, const char *path, int root_fd,
                             struct symbol_search *search);

// The rest is for the readers of ELF's tables. A binary of another format has no such files.

// NULL if only a debug file was found.
const struct elf_file *binary_code_file(const struct binary *binary);
// The file with the most debug information, which may be the binary itself. NULL if none has any.
const struct elf_file *binary_debug_file(struct binary *binary);
bool binary_has_dwarf(struct binary *binary);
// Returns the path that the binary was mapped from. `*root_fd` gets the root of that path, or -1
// for our own.
const char *binary_path(const struct binary *binary, int *root_fd);
// What to add to the binary's addresses to get those in its files.
uint64_t binary_base(const struct binary *binary);
