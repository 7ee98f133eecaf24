#include "render/page/blocks.h"

#include <libdeflate.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "base/progress.h"

#define BLOCK_SIZE ((size_t)(4 * MIB))
#define COMPRESSION_LEVEL 6

void page_blocks_deinit(struct page_blocks *blocks)
{
    vector_for_each (block, &blocks->all)
        vector_deinit(block);
    vector_deinit(&blocks->all);
}

void page_blocks_add(struct page_blocks *blocks, struct bytes part, struct buffer *manifest)
{
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(COMPRESSION_LEVEL);
    if (!compressor)
        out_of_memory(MIB);
    size_t first = blocks->all.count;
    for (size_t done = 0; done < part.size; done += BLOCK_SIZE) {
        size_t size = minimum(part.size - done, BLOCK_SIZE);
        progress_update("packing the page", done, part.size);
        struct buffer packed = {0};
        vector_reserve(&packed, libdeflate_gzip_compress_bound(compressor, size));
        packed.count = libdeflate_gzip_compress(compressor, part.data + done, size, packed.items,
                                                packed.capacity);
        blocks->packed_size += packed.count;
        vector_push(&blocks->all, packed);
    }
    libdeflate_free_compressor(compressor);
    progress_end();
    blocks->plain_size += part.size;
    buffer_printf(manifest, "{\"size\":%zu,\"first\":%zu,\"end\":%zu}", part.size, first,
                  blocks->all.count);
}
