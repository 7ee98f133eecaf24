// Keeps the definitions of a recording, for a reader that joins it late.
//
// Processes and threads come and go without end, so only the last row of each of their ids is kept.
// Other tables are kept as chunks. A quiet recording flushes a row or two at a time, far smaller
// than the chunk around them, so those are gathered into larger ones.
#pragma once

#include "base/string_pool.h"
#include "trace_writer/chunk_packer.h"
#include "trace_writer/writer.h"

// Each is followed by what it stores.
struct stored_chunks VECTOR_OF(struct chunk_header *);

void stored_chunks_deinit(struct stored_chunks *chunks);
// A `chunk_observer`, which adds a copy.
void stored_chunks_add(void *chunks, const struct chunk_header *header, const void *stored);

// A zeroed one is empty. It must not move once it is not.
struct definition_store {
    struct stored_chunks lasting, of_generation;
    VECTOR(struct trace_process) processes; // By id, as are the threads.
    VECTOR(struct trace_thread) threads;
    struct trace_writer *gatherer;
    struct string_pool texts;
    struct chunk_packer packer;
};

void definition_store_deinit(struct definition_store *store);
// For a chunk of definitions that has never left this process.
void definition_store_add(struct definition_store *store, const struct chunk_header *header,
                          const void *stored);
// Gives up the chunks of a generation that has ended: see `trace_writer_end_generation`.
struct stored_chunks definition_store_take_generation(struct definition_store *store);
// Shows `observer` chunks that define all that has been added.
void definition_store_replay(struct definition_store *store, chunk_observer *observer,
                             void *context);
