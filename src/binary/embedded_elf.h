// ELF files that lie inside another file: stored in a zip, apk or jar, appended to a launcher, or
// in a loader's own pack.
//
// The path of an embedded file is ARCHIVE!/MEMBER if it is a member of a zip archive, and otherwise
// FILE!0xOFFSET. It is opened as a copy in memory, so that every reader sees an ordinary file.
#pragma once

#include "binary/elf_file.h"

// Finds the embedded file whose code is mapped by `size` bytes from `offset`, and gives where it
// starts.
bool embedded_elf_find(int fd, uint64_t offset, uint64_t size, uint64_t *ret_start);
// Returns the path of the embedded file at `start` of the file `path`. The caller frees it.
char *embedded_elf_path(int fd, const char *path, uint64_t start);

// These return NULL for anything but a readable ELF file within the limit of size.
struct elf_file *embedded_elf_open_at(int fd, uint64_t start);
// Also inflates a zip member that is compressed.
struct elf_file *embedded_elf_open(int directory_fd, const char *path);

// Calls `visit` with each library in `path`, if that is a zip archive. Neither argument outlives
// the call.
void embedded_elf_list(const char *path,
                       void (*visit)(void *context, const char *path, struct bytes build_id),
                       void *context);
