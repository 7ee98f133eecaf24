// One ELF file, held open: deleting or replacing its name changes nothing here.
//
// Sections are read on demand, never mapped, so a file that is truncated under us yields an error
// instead of SIGBUS.
#pragma once

#include <gelf.h>
#include <sys/stat.h>

#include "base/bytes.h"
#include "base/cleanup.h"
#include "binary/address.h"

#define MAX_BUILD_ID_SIZE 64

struct elf_file {
    int fd;
    Elf *elf;
    GElf_Ehdr header;
    struct bytes build_id;      // GNU's, or else Go's. Empty if it has neither.
    VECTOR(GElf_Phdr) segments; // PT_LOAD only.
    struct stat opened_as;
    char *path; // Set only if the file was opened by path.
};

// These return NULL for anything but a readable ELF file. elf_file_create always takes over `fd`,
// which may be -1. elf_file_open also takes the path of a file inside another: see embedded_elf.h.
struct elf_file *elf_file_create(int fd);
struct elf_file *elf_file_open(int directory_fd, const char *path);
struct elf_file *elf_file_from_memory(struct bytes image);
void elf_file_destroy(struct elf_file *file);
DEFINE_DESTROYP(elf_file)

bool elf_file_has_build_id(const struct elf_file *file, struct bytes build_id);
bool elf_file_is_program(const struct elf_file *file);
// Whether the file has been overwritten in place since it was opened.
bool elf_file_changed(const struct elf_file *file);

// Empty if it cannot be read.
const char *elf_file_section_name(const struct elf_file *file, const GElf_Shdr *header);
// NULL if the section is absent, or has no contents in this file. `ret` may be NULL.
Elf_Scn *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *ret);
// Returns the section's contents, which live as long as the file. Empty for a NULL section.
struct bytes elf_section_bytes(Elf_Scn *section);

// What to add to an offset in a mapping of `size` bytes from `offset`, to get its file_address.
uint64_t elf_file_offset_bias(const struct elf_file *file, uint64_t offset, uint64_t size);
// Replaces `code` with as much of `*range` as lies in the segment of `within`, and narrows the
// range to that.
bool elf_file_read_code(const struct elf_file *file, file_address within,
                        struct address_range *range, struct buffer *code);
