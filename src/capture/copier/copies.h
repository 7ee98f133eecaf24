// Finds, in one CPU's ring of the copier, the copy that goes with a record in another ring.
#pragma once

#include "capture/copier/layout.h"
#include "capture/stream.h"

// By their times.
enum copy_timing {
    COPY_IN_RECORD, // perf makes it.
    COPY_BEFORE_RECORD,
    COPY_AFTER_RECORD,
    // At a uprobe, which can end several calls, and whose program can be preempted.
    COPY_AFTER_RECORDS,
};

struct copy_key {
    struct message origin;
    uint64_t clock_ns; // Of the record.
    process_address stack_pointer, pc;
    enum copy_timing timing;
};

struct copied_chunk {
    struct stack_piece piece;
    size_t offset; // Of its bytes in `ring`.
};

struct copied_stack {
    const struct ring *ring;
    const struct copied_chunk *chunks;
    size_t chunk_count;
    unsigned flags; // Of its last chunk. Without CHUNK_LAST, the rest was lost.
    uint16_t life;
    const uint64_t *registers; // As in a chunk.
};

// With `ring` set, a zeroed one is ready. The ring's tail stays at the latest copy.
struct copies {
    struct ring *ring;
    size_t scanned; // From the tail.
    VECTOR(struct copied_chunk) chunks;
    uint64_t clock_ns;
    uint32_t tid;
    process_address stack_pointer, pc;
    uint64_t registers[COPIER_REGISTERS];
    unsigned flags;
    uint16_t life;
    bool follows_loss;           // So it may be the copy of a later record than it seems.
    bool loss_has_come;          // Since it began.
    VECTOR(const void *) takers; // A second record of one of these has lost its own copy.
};

struct copied_stack copies_take(struct copies *copies, const void *taker, struct copy_key key);
// Passes the copies that no record from `clock_ns` on can need. The caller releases the ring.
void copies_catch_up(struct copies *copies, uint64_t clock_ns);
void copies_deinit(struct copies *copies);
