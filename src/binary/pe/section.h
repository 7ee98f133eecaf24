// A section's header, as an image has it, and a PDB's copy of it.
#pragma once

#include "base/bytes.h"
#include "binary/address.h"

#define PE_SECTION_IS_EXECUTABLE 0x20000000

struct pe_section {
    struct address_range range;
    uint32_t stored_size, file_offset;
    bool has_code;
};

// False at the end.
static inline bool pe_section_read(struct cursor *headers, struct pe_section *ret)
{
    cursor_bytes(headers, 8); // Its name.
    uint32_t size = cursor_u32(headers);
    ret->range.start = cursor_u32(headers);
    ret->stored_size = cursor_u32(headers);
    ret->range.end = ret->range.start + (size ?: ret->stored_size);
    ret->file_offset = cursor_u32(headers);
    cursor_bytes(headers, 12); // Its relocations and COFF line numbers.
    ret->has_code = cursor_u32(headers) & PE_SECTION_IS_EXECUTABLE;
    return !headers->overrun;
}
