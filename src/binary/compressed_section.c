#include "binary/compressed_section.h"

#include <elf.h>
#include <endian.h>
#include <libdeflate.h>
#include <zstd.h>

#include "base/numbers.h"
#include "base/text.h"
#include "os/file.h"

#ifndef ELFCOMPRESS_ZSTD
#define ELFCOMPRESS_ZSTD 2
#endif

// Deflate can reach a ratio of 1,032, but debug information comes nowhere near.
#define INFLATED_ALLOWANCE (64 * MIB)
#define MAX_RATIO 64

static uint64_t inflated_limit(uint64_t stored_size)
{
    return INFLATED_ALLOWANCE + MAX_RATIO * stored_size;
}

static uint64_t size_in_header(const struct elf_file *file, Elf_Scn *section,
                               const GElf_Shdr *header)
{
    GElf_Chdr compression;
    // libelf would read the whole section.
    bool is_native = file->header.e_ident[EI_CLASS] == ELFCLASS64 &&
                     file->header.e_ident[EI_DATA] == ELFDATA2LSB;
    bool read = is_native
                    ? file_read_at(file->fd, header->sh_offset, &compression, sizeof(compression))
                    : gelf_getchdr(section, &compression) != NULL;
    return read ? compression.ch_size : 0;
}

// Returns 0 for a section that is not compressed.
static uint64_t claimed_size(const struct elf_file *file, Elf_Scn *section)
{
    GElf_Shdr header;
    if (!gelf_getshdr(section, &header))
        return 0;
    if (header.sh_flags & SHF_COMPRESSED)
        return size_in_header(file, section, &header);
    // The older .zdebug format: "ZLIB", and then the size.
    uint64_t size = 0;
    if (strstr(elf_file_section_name(file, &header), ".zdebug")) {
        struct bytes stored = elf_section_bytes(section);
        if (stored.size >= strlen("ZLIB") + sizeof(size))
            memcpy(&size, stored.data + strlen("ZLIB"), sizeof(size));
    }
    return be64toh(size);
}

struct error *check_compressed_sections(const struct elf_file *file)
{
    uint64_t limit = inflated_limit((uint64_t)file->opened_as.st_size), room = limit;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        uint64_t size = claimed_size(file, section);
        if (size > room)
            return error_failure("its debug information expands to more than %s, the limit for "
                                 "its size; unpack it with objcopy --decompress-debug-sections",
                                 format_size(limit).text);
        room -= size;
    }
    return NULL;
}

static bool inflate(const Elf64_Chdr *header, struct bytes packed, void *out)
{
    if (header->ch_type == ELFCOMPRESS_ZSTD)
        return ZSTD_decompress(out, header->ch_size, packed.data, packed.size) == header->ch_size;
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    bool inflated = inflater && header->ch_type == ELFCOMPRESS_ZLIB &&
                    libdeflate_zlib_decompress(inflater, packed.data, packed.size, out,
                                               header->ch_size, NULL) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(inflater);
    return inflated;
}

static Elf64_Chdr read_header(unsigned elf_class, struct cursor *stored)
{
    if (elf_class == ELFCLASSNONE) {
        bool is_zlib = bytes_equal(cursor_bytes(stored, strlen("ZLIB")), text_bytes("ZLIB"));
        return (Elf64_Chdr){is_zlib ? ELFCOMPRESS_ZLIB : 0, .ch_size = be64toh(cursor_u64(stored))};
    }
    size_t word_size = elf_class == ELFCLASS64 ? 8 : 4;
    Elf64_Chdr header = {(Elf64_Word)cursor_integer(stored, word_size)};
    header.ch_size = cursor_integer(stored, word_size);
    header.ch_addralign = cursor_integer(stored, word_size);
    return header;
}

bool section_inflate(unsigned elf_class, struct bytes stored, struct buffer *out)
{
    struct cursor cursor = cursor_over(stored);
    Elf64_Chdr header = read_header(elf_class, &cursor);
    if (cursor.overrun || header.ch_size > inflated_limit(stored.size))
        return false;
    vector_reserve(out, out->count + header.ch_size);
    if (!inflate(&header, cursor_bytes(&cursor, cursor.left), out->items + out->count))
        return false;
    out->count += header.ch_size;
    return true;
}
