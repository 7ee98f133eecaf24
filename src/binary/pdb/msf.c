// MSF. The header lists the blocks of a map, the map those of the directory, and the directory
// those of each stream.
#include "binary/pdb/container.h"

#define MIN_BLOCK_SIZE 512
#define MAX_BLOCK_SIZE (64 * KIB)
#define MAP_LIST_OFFSET 52
#define NO_STREAM UINT32_MAX

static uint64_t size_of_list(uint64_t size, uint32_t block_size)
{
    return (size + block_size - 1) / block_size * sizeof(uint32_t);
}

static bool read_blocks(struct pdb_container *container, const struct buffer *list,
                        uint32_t block_size, uint64_t size, struct buffer *ret)
{
    struct cursor blocks = cursor_over(buffer_bytes(list));
    while (ret->count < size)
        if (!pdb_container_read_file(container, (uint64_t)cursor_u32(&blocks) * block_size,
                                     minimum(size - ret->count, block_size), ret))
            return false;
    return true;
}

// Blocks that follow each other make one extent, which takes one read.
static bool add_stream(struct pdb_container *container, struct cursor *blocks, uint32_t block_size,
                       uint32_t size)
{
    for (uint64_t done = 0; done < size; done += block_size) {
        uint64_t offset = (uint64_t)cursor_u32(blocks) * block_size;
        uint32_t part = (uint32_t)minimum(size - done, block_size);
        if (blocks->overrun || offset + part > container->file_size)
            return false;
        struct pdb_extent *last = done ? vector_last(&container->extents) : NULL;
        if (last && last->offset + last->size == offset)
            last->size += part;
        else
            vector_push(&container->extents, {offset, part});
    }
    vector_push(&container->stream_ends, (unsigned)container->extents.count);
    return true;
}

struct error *msf_read_directory(struct pdb_container *container, struct cursor header)
{
    container->allowance = PDB_READ_ALLOWANCE + 2 * container->file_size;
    uint32_t block_size = cursor_u32(&header);
    cursor_bytes(&header, 8); // The map of free blocks, and the count of all.
    uint32_t size = cursor_u32(&header);
    if (block_size < MIN_BLOCK_SIZE || block_size > MAX_BLOCK_SIZE ||
        block_size & (block_size - 1) || size > container->file_size)
        return pdb_damaged();

    AUTO_VECTOR struct buffer map_list = {0}, map = {0}, directory = {0};
    uint64_t map_size = size_of_list(size, block_size);
    if (!pdb_container_read_file(container, MAP_LIST_OFFSET, size_of_list(map_size, block_size),
                                 &map_list) ||
        !read_blocks(container, &map_list, block_size, map_size, &map) ||
        !read_blocks(container, &map, block_size, size, &directory))
        return pdb_damaged();

    struct cursor blocks = cursor_over(buffer_bytes(&directory));
    uint64_t count = cursor_u32(&blocks);
    struct cursor sizes = cursor_over(cursor_bytes(&blocks, count * sizeof(uint32_t)));
    while (sizes.left) {
        uint32_t stream_size = cursor_u32(&sizes);
        if (!add_stream(container, &blocks, block_size, stream_size == NO_STREAM ? 0 : stream_size))
            return pdb_damaged();
    }
    return blocks.overrun ? pdb_damaged() : NULL;
}
