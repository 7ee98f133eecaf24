// Changes the ids of stacks in rows, so that several generations can follow one another in a trace.
// See `trace_writer_end_generation`.
#pragma once

#include "trace_writer/chunk_packer.h"
#include "trace_writer/writer.h"

static inline bool table_is_of_generation(uint32_t table)
{
    return table == TRACE_MODULES || table == TRACE_FUNCTIONS || table == TRACE_FRAMES ||
           table == TRACE_STACKS || table == TRACE_HANDLERS;
}

// A renumberer is never called with the id 0.
typedef uint32_t stack_renumberer(void *context, uint32_t id);

// Each function gives the new id, and may be NULL to leave those ids as they are.
struct block_renumbering {
    stack_renumberer *stack, *thread, *type;
    void *context;
};

// The block then points into `storage`.
void renumber_block(struct trace_event_block *block, struct block_renumbering ids,
                    struct buffer *storage);

// For a sample or a block of events; other rows stay as they are. A block may point into `storage`.
void renumber_stacks(uint32_t table, union trace_row *row, stack_renumberer *renumber,
                     void *context, struct buffer *storage);

// Passes `observer` the chunk with `offsets` added to its ids. The chunk must never have left this
// process.
void offset_chunk_ids(struct chunk_packer *packer, struct stack_id_counts offsets,
                      const struct chunk_header *header, const void *stored,
                      chunk_observer *observer, void *context);
