// A Windows image's own file: a program, a DLL or a driver. Its addresses count from its base.
#pragma once

#include <sys/stat.h>

#include "binary/pe/identity.h"
#include "binary/pe/section.h"

// An entry of .pdata.
struct pe_function {
    uint32_t start, unwind_info;
    uint64_t end;
};

struct pe_file {
    int fd;
    struct stat status;
    unsigned elf_machine;
    uint32_t link_stamp, image_size, entry;
    char *pdb_name; // NULL if the image names no PDB; `pdb_id` is then unset.
    struct pdb_id pdb_id;
    VECTOR(struct pe_section) sections;
    struct address_range exports, function_table;

    bool has_read_functions;
    VECTOR(struct pe_function) functions;
};

// Whether a file with these first bytes may be a PE image.
bool is_pe(struct bytes start);
// Takes over `fd`. Fails if `identity` is not NULL and the image does not match it. An error's
// message completes a sentence that starts with the file's name.
MUST_CHECK struct error *pe_file_create(int fd, const struct pe_identity *identity,
                                        struct pe_file **ret);
void pe_file_destroy(struct pe_file *file);
DEFINE_DESTROYP(pe_file)

// Returns NULL if no section contains `address`.
const struct pe_section *pe_file_section(const struct pe_file *file, file_address address);
// Replaces `ret` with as much of `range` as the file has in the section of its start.
struct bytes pe_file_read(const struct pe_file *file, struct address_range range,
                          struct buffer *ret);

// What .pdata says of an address. The table lists every function that calls another or uses the
// stack, except on 32-bit x86, which has no such table.
struct pe_extent {
    struct address_range range; // A function, a part of one, or the gap between two.
    file_address entry;         // The function's entry point; 0 in a gap.
};

struct pe_extent pe_file_extent(struct pe_file *file, file_address address);
