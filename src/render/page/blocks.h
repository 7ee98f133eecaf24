// The data of a page: parts, such as a trace, each cut into blocks that are deflated apart.
#pragma once

#include "base/bytes.h"

// A zeroed struct is empty.
struct page_blocks {
    VECTOR(struct buffer) all;
    uint64_t plain_size, packed_size;
};

void page_blocks_deinit(struct page_blocks *blocks);
// Compresses the part into blocks, and appends the JSON that locates them to `manifest`.
void page_blocks_add(struct page_blocks *blocks, struct bytes part, struct buffer *manifest);
