// Decompresses chunks, and can do the next one on another thread while the last is being read.
#pragma once

#include <zstd.h>

#include "trace/layout.h"
#include "trace/window.h"

// Runs a function on another thread. The engine has no threads of its own.
struct task_runner {
    void *(*start)(void *(*function)(void *), void *argument); // Returns NULL on failure.
    void (*finish)(void *task);
};

struct unpacking {
    ZSTD_DCtx *decompressor;
    struct buffer payload;
};

// A zeroed one is ready. Once it reads ahead, it must not be moved.
struct unpacker {
    struct unpacking own;
    const struct task_runner *runner; // May be NULL.

    // The remaining members belong to the task until it has finished.
    void *task;
    struct unpacking ahead;
    struct trace_input input;
    struct chunk_header header;
    uint64_t offset;
    struct buffer stored;
    bool is_unpacked;
};

void unpacker_deinit(struct unpacker *unpacker);

// `stored` has been checked. The payload is then in `own`, unless this returns false.
bool unpacker_unpack(struct unpacker *unpacker, const struct chunk_header *header,
                     const void *stored);

// A hint that the chunk at `offset` is the next to be wanted.
void unpacker_read_ahead(struct unpacker *unpacker, struct trace_input input, uint64_t offset,
                         const struct chunk_header *header);
// Whether that chunk was read ahead, and is intact. Its payload is then in `own`.
bool unpacker_take(struct unpacker *unpacker, uint64_t offset);
