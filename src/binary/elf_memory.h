// An ELF file's data as a process would see it if the file were loaded at its own addresses. This
// needs no section headers.
#pragma once

#include "binary/elf_file.h"

// Whether the file has the contents of all `size` bytes at `address`.
bool elf_memory_has(const struct elf_file *file, file_address address, uint64_t size);
// Replaces `data` with those bytes, as they are in the file.
bool elf_memory_read(const struct elf_file *file, file_address address, uint64_t size,
                     struct buffer *data);
// Fills in those pointers in `data`, read from `address`, that lead into the file itself. Some
// linkers leave them 0 for the loader to set. Reads all of the file's relocations.
void elf_memory_relocate(const struct elf_file *file, file_address address, struct buffer *data);
