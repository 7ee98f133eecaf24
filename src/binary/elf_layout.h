// The headers of an ELF image that starts somewhere inside a file, or in the memory of a process.
// libelf reads only an image that starts where its file does.
#pragma once

#include <gelf.h>
#include <stdbool.h>

#define MAX_LAYOUT_SEGMENTS 64

struct elf_layout {
    GElf_Ehdr header;
    GElf_Phdr segments[MAX_LAYOUT_SEGMENTS]; // header.e_phnum of them.
};

// NOLINTBEGIN(bugprone-macro-parentheses): `segment` is a name being declared.
#define layout_for_each_segment(segment, layout)                                                   \
    for (const GElf_Phdr *segment = (layout)->segments;                                            \
         (segment) < (layout)->segments + (layout)->header.e_phnum; (segment)++)
// NOLINTEND(bugprone-macro-parentheses)

// False unless a little-endian program or library starts at `position`.
bool elf_layout_read(int fd, uint64_t position, struct elf_layout *ret);
// Returns the size that the image at `position` had as a file of its own, including its sections.
uint64_t elf_layout_file_size(const struct elf_layout *layout, int fd, uint64_t position);

static inline bool elf_layout_is_32_bit(const struct elf_layout *layout)
{
    return layout->header.e_ident[EI_CLASS] == ELFCLASS32;
}

static inline bool segment_is_code(const GElf_Phdr *segment)
{
    return segment->p_type == PT_LOAD && segment->p_flags & PF_X;
}

// Whether the segment has code in any of `size` bytes from `offset` in its file.
static inline bool segment_has_code_at(const GElf_Phdr *segment, uint64_t offset, uint64_t size)
{
    return segment_is_code(segment) &&
           (offset - segment->p_offset < segment->p_filesz || segment->p_offset - offset < size);
}
