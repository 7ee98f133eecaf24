// ELF files that are compressed as a whole. Each opener returns NULL if the file is damaged, is not
// ELF, or unpacks to over 256 MiB.
#pragma once

#include "binary/elf_file.h"

// Whether `path` ends in .ko.xz or .ko.zst, as distributions ship their modules.
bool path_is_compressed_module(const char *path);
struct elf_file *elf_open_compressed_module(const char *path);

// The small symbol file that some distributions compress into `.gnu_debugdata`.
struct elf_file *elf_open_mini_debug_info(const struct elf_file *file);
