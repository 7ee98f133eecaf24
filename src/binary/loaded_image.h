// Rebuilds an ELF file from a process's memory, for when the file itself cannot be opened.
//
// Memory has the code, the unwind tables, the exported names and the build ID, but no sections to
// find them by. They are found through the program headers and the dynamic segment, and given
// section headers, so that the result is read like any stripped binary. No variable is copied.
#pragma once

#include "binary/elf_file.h"
#include "binary/elf_layout.h"

struct loaded_image {
    int memory_fd; // A file whose offsets are addresses. The caller owns it.
    struct elf_layout layout;
    uint64_t bias;
    uint8_t build_id[MAX_BUILD_ID_SIZE];
    size_t build_id_size;
};

// False unless an ELF header is loaded at `address`.
bool loaded_image_read(int memory_fd, process_address address, struct loaded_image *ret);
// Returns NULL if the image is too large, or not all mapped.
struct elf_file *loaded_image_rebuild(const struct loaded_image *image);

static inline struct bytes loaded_image_build_id(const struct loaded_image *image)
{
    return (struct bytes){image->build_id, image->build_id_size};
}
