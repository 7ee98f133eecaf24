// Finds, in one CPU's ring of the copier, the copy that goes with a record in another ring.
#pragma once

#include "capture/copier/layout.h"
#include "capture/stream.h"

// When a copy is made, relative to its record.
enum copy_timing {
    COPY_IN_RECORD, // perf itself makes the copy.
    COPY_BEFORE_RECORD,
    COPY_AFTER_RECORD,
    // At a uprobe, which can end several calls, and whose program can be preempted.
    COPY_AFTER_RECORDS,
};

struct copy_key {
    struct message origin;
    uint64_t clock_ns; // The record's time.
    process_address stack_pointer, pc;
    enum copy_timing timing;
};

struct copied_chunk {
    struct stack_piece piece;
    size_t offset; // Where its bytes are in `ring`.
};

struct copied_stack {
    const struct ring *ring;
    const struct copied_chunk *chunks;
    size_t chunk_count;
    unsigned flags; // The flags of the last chunk. Without CHUNK_LAST, the rest was lost.
    uint16_t life;
    const uint64_t *registers; // As in a chunk.
};

// To initialise, zero the struct and set `ring`. The ring's tail stays at the latest copy.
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
    // A loss precedes the copy, so it may belong to a later record than it seems.
    bool follows_loss;
    bool loss_has_come; // A loss has been read since the copy began.
    // Who has taken this copy. A second record from one of them has lost its own.
    VECTOR(const void *) consumers;
};

struct copied_stack copies_take(struct copies *copies, const void *consumer, struct copy_key key);
// Skips the copies that no record from `clock_ns` on can need. The caller releases the ring.
void copies_catch_up(struct copies *copies, uint64_t clock_ns);
void copies_deinit(struct copies *copies);
