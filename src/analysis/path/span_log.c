#include "analysis/path/span_log.h"

#include "base/numbers.h"

#define CACHE_LINE ((size_t)64)

void span_log_deinit(struct span_log *log)
{
    vector_deinit(&log->packed);
    vector_deinit(&log->blocks);
    vector_deinit(&log->unpacked);
}

bool span_log_unpack(struct span_log *log, uint64_t time_ns)
{
    size_t count = time_ns ? vector_upper_bound(&log->blocks, start_ns, time_ns - 1) : 0;
    if (!count || time_ns > log->end_ns)
        return false;
    struct span_block block = log->blocks.items[count - 1];
    struct cursor rest = {log->packed.items + block.offset, log->packed.count - block.offset};
    vector_reserve(&log->unpacked, SPANS_IN_BLOCK + 1);
    struct moment *spans = log->unpacked.items;
    for (count = 0; rest.left && count < SPANS_IN_BLOCK; count++) {
        uint64_t length_ns = cursor_varint(&rest), cause = cursor_varint(&rest);
        spans[count] = (struct moment){block.start_ns, (uint32_t)(cause >> 1),
                                       cause & 1 ? (uint32_t)cursor_varint(&rest) : 0};
        block.start_ns += length_ns;
    }
    spans[count] = (struct moment){block.start_ns};
    log->unpacked.hint = count;
    log->unpacked.count = count + 1;
    // A walk goes back in time, so it will want the bytes before these next.
    __builtin_prefetch(log->packed.items + block.offset - minimum(block.offset, CACHE_LINE));
    __builtin_prefetch(log->packed.items + block.offset - minimum(block.offset, 2 * CACHE_LINE));
    return true;
}
