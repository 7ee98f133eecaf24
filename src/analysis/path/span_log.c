#include "analysis/path/span_log.h"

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
    log->unpacked.count = 0;
    while (rest.left && log->unpacked.count < SPANS_IN_BLOCK) {
        uint64_t length_ns = cursor_varint(&rest), cause = cursor_varint(&rest);
        vector_push(&log->unpacked, {block.start_ns, (uint32_t)(cause >> 1),
                                     cause & 1 ? (uint32_t)cursor_varint(&rest) : 0});
        block.start_ns += length_ns;
    }
    log->unpacked.hint = log->unpacked.count;
    vector_push(&log->unpacked, {block.start_ns});
    return true;
}
