// One thread's spans, end to end, in about 5 bytes each. Fresh memory costs more than packing does.
#pragma once

#include "analysis/path/moments.h"
#include "base/bytes.h"

#define SPANS_IN_BLOCK 32

struct logged_span {
    uint64_t start_ns, end_ns;
    uint32_t cause;
    uint32_t waker; // A thread, or 0.
};

struct span_block {
    uint64_t start_ns;
    size_t offset;
};

// A zeroed log is empty.
struct span_log {
    struct buffer packed;
    VECTOR(struct span_block) blocks;
    uint64_t count, end_ns;
    struct moments unpacked; // The last block that was read, and then its end.
};

void span_log_deinit(struct span_log *log);
// The slow part of `span_log_find`.
bool span_log_unpack(struct span_log *log, uint64_t time_ns);

// Appends a span that starts at the log's `end_ns`, where the previous span ended.
static inline void span_log_add(struct span_log *log, uint64_t end_ns, uint32_t cause,
                                uint32_t waker)
{
    if (log->count++ % SPANS_IN_BLOCK == 0)
        vector_push(&log->blocks, {log->end_ns, log->packed.count});
    buffer_append_varint(&log->packed, end_ns - log->end_ns);
    buffer_append_varint(&log->packed, (uint64_t)cause << 1 | (waker != 0));
    if (waker)
        buffer_append_varint(&log->packed, waker);
    log->end_ns = end_ns;
}

// The span in which the moment just before `time_ns` lies. False if there is none.
static inline bool span_log_find(struct span_log *log, uint64_t time_ns, struct logged_span *ret)
{
    size_t count = moments_before(&log->unpacked, time_ns);
    if (!count || count == log->unpacked.count) {
        if (!span_log_unpack(log, time_ns))
            return false;
        count = moments_before(&log->unpacked, time_ns);
    }
    const struct moment *span = &log->unpacked.items[count - 1];
    *ret = (struct logged_span){span->time_ns, span[1].time_ns, span->what, span->who};
    return true;
}
