// MSFZ. A stream is a list of fragments, each of which lies either in the file as it is, or in one
// or more compressed chunks.
#include <libdeflate.h>
#include <zstd.h>

#include "binary/pdb/container.h"

#define EXPANSION_PER_BYTE 64
#define MAX_DIRECTORY_SIZE (16 * MIB)
#define CHUNK_ENTRY_SIZE 20
#define NO_STREAM UINT32_MAX
#define FRAGMENT_IS_PACKED (UINT64_C(1) << 63)

enum compression {
    COMPRESSION_NONE,
    COMPRESSION_ZSTD,
    COMPRESSION_DEFLATE,
};

static bool inflate_exactly(struct bytes stored, void *out, size_t size)
{
    struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
    bool is_whole =
        decompressor && libdeflate_deflate_decompress(decompressor, stored.data, stored.size, out,
                                                      size, NULL) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(decompressor);
    return is_whole;
}

// `ret` is empty, and stays so if this fails.
static bool unpack(struct pdb_container *container, const struct pdb_chunk *chunk,
                   struct buffer *ret)
{
    if (chunk->compression == COMPRESSION_NONE)
        return pdb_container_read_file(container, chunk->file_offset, chunk->size, ret);
    AUTO_VECTOR struct buffer stored = {0};
    if (chunk->size > PDB_MAX_STREAM_SIZE || !pdb_container_spend(container, chunk->size) ||
        !pdb_container_read_file(container, chunk->file_offset, chunk->stored_size, &stored))
        return false;
    char *out = buffer_room(ret, chunk->size);
    bool is_whole =
        chunk->compression == COMPRESSION_ZSTD
            ? ZSTD_decompress(out, chunk->size, stored.items, stored.count) == chunk->size
            : chunk->compression == COMPRESSION_DEFLATE &&
                  inflate_exactly(buffer_bytes(&stored), out, chunk->size);
    ret->count = is_whole ? chunk->size : 0;
    return is_whole;
}

bool msfz_read_extent(struct pdb_container *container, struct pdb_extent extent, struct buffer *ret)
{
    if (!pdb_container_spend(container, extent.size))
        return false;
    size_t index = vector_upper_bound(&container->chunks, unpacked_offset, extent.offset) - 1;
    for (; extent.size && index < container->chunks.count; index++) {
        const struct pdb_chunk *chunk = &container->chunks.items[index];
        struct buffer *unpacked = vector_slot(&container->unpacked, index);
        uint64_t skipped = extent.offset - chunk->unpacked_offset;
        if (skipped >= chunk->size || (!unpacked->count && !unpack(container, chunk, unpacked)))
            return false;
        uint32_t part = (uint32_t)minimum(extent.size, chunk->size - skipped);
        buffer_append(ret, unpacked->items + skipped, part);
        extent.offset += part;
        extent.size -= part;
    }
    return !extent.size;
}

static bool read_chunk_table(struct pdb_container *container, uint64_t offset, uint64_t count)
{
    AUTO_VECTOR struct buffer table = {0};
    if (!pdb_container_read_file(container, offset, count * CHUNK_ENTRY_SIZE, &table))
        return false;
    struct pdb_chunk chunk = {0};
    for (struct cursor entries = cursor_over(buffer_bytes(&table)); entries.left;) {
        chunk.unpacked_offset += chunk.size;
        chunk.file_offset = cursor_u64(&entries);
        chunk.compression = cursor_u32(&entries);
        chunk.stored_size = cursor_u32(&entries);
        chunk.size = cursor_u32(&entries);
        vector_push(&container->chunks, chunk);
    }
    return true;
}

static bool add_stream(struct pdb_container *container, struct cursor *directory)
{
    for (uint32_t size; (size = cursor_u32(directory)) && size != NO_STREAM;) {
        uint64_t place = cursor_u64(directory);
        bool is_packed = place & FRAGMENT_IS_PACKED;
        if (is_packed) {
            uint64_t chunk = (place & ~FRAGMENT_IS_PACKED) >> 32;
            if (chunk >= container->chunks.count)
                return false;
            place = container->chunks.items[chunk].unpacked_offset + (uint32_t)place;
        }
        vector_push(&container->extents, {place, size, is_packed});
    }
    vector_push(&container->stream_ends, (unsigned)container->extents.count);
    return !directory->overrun;
}

struct error *msfz_read_directory(struct pdb_container *container, struct cursor header)
{
    container->allowance = PDB_READ_ALLOWANCE + EXPANSION_PER_BYTE * container->file_size;
    if (cursor_u64(&header))
        return error_failure("is in a newer version of MSFZ than 0, which is not read");
    struct pdb_chunk packed = {.file_offset = cursor_u64(&header)};
    uint64_t chunk_table_offset = cursor_u64(&header);
    uint32_t stream_count = cursor_u32(&header);
    packed.compression = cursor_u32(&header);
    packed.stored_size = cursor_u32(&header);
    packed.size = cursor_u32(&header);
    uint32_t chunk_count = cursor_u32(&header);

    AUTO_VECTOR struct buffer bytes = {0};
    if (header.overrun || packed.size > MAX_DIRECTORY_SIZE || !unpack(container, &packed, &bytes) ||
        !read_chunk_table(container, chunk_table_offset, chunk_count))
        return pdb_damaged();
    struct cursor directory = cursor_over(buffer_bytes(&bytes));
    for (uint32_t i = 0; i < stream_count; i++)
        if (!add_stream(container, &directory))
            return pdb_damaged();
    return NULL;
}
