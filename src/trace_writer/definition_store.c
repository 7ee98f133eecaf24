#include "trace_writer/definition_store.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "trace_writer/renumbering.h"

#define SMALL_CHUNK_SIZE (4 * KIB)
#define GATHERED_SIZE (16 * KIB)

void stored_chunks_deinit(struct stored_chunks *chunks)
{
    vector_for_each (chunk, chunks)
        free(*chunk);
    vector_deinit(chunks);
}

void stored_chunks_add(void *chunks, const struct chunk_header *header, const void *stored)
{
    struct chunk_header *chunk = reallocate(NULL, 1, sizeof(*header) + header->stored_size);
    *chunk = *header;
    memcpy(chunk + 1, stored, header->stored_size);
    vector_push((struct stored_chunks *)chunks, chunk);
}

void definition_store_deinit(struct definition_store *store)
{
    stored_chunks_deinit(&store->lasting);
    stored_chunks_deinit(&store->of_generation);
    vector_deinit(&store->processes);
    vector_deinit(&store->threads);
    trace_writer_destroyp(&store->gatherer);
    string_pool_deinit(&store->texts);
    chunk_packer_deinit(&store->packer);
}

static void keep_process(struct definition_store *store, struct trace_process row)
{
    row.name = string_pool_intern(&store->texts, row.name);
    row.cgroup = string_pool_intern(&store->texts, row.cgroup);
    row.command = string_pool_intern(&store->texts, row.command);
    *vector_slot(&store->processes, row.id) = row;
}

static void keep_thread(struct definition_store *store, struct trace_thread row)
{
    row.name = string_pool_intern(&store->texts, row.name);
    *vector_slot(&store->threads, row.id) = row;
}

static void keep_texts(void *context)
{
    struct definition_store *store = context;
    vector_for_each (process, &store->processes) {
        string_pool_keep(&store->texts, &process->name);
        string_pool_keep(&store->texts, &process->cgroup);
        string_pool_keep(&store->texts, &process->command);
    }
    vector_for_each (thread, &store->threads)
        string_pool_keep(&store->texts, &thread->name);
}

static void keep_chunk(void *context, const struct chunk_header *header, const void *stored)
{
    struct definition_store *store = context;
    stored_chunks_add(table_is_of_generation(header->table) ? &store->of_generation
                                                            : &store->lasting,
                      header, stored);
}

void definition_store_add(struct definition_store *store, const struct chunk_header *header,
                          const void *stored)
{
    if (!store->gatherer) {
        store->gatherer = trace_writer_create_fileless(GATHERED_SIZE);
        trace_writer_observe(store->gatherer, keep_chunk, store);
    }
    if (header->table != TRACE_PROCESSES && header->table != TRACE_THREADS &&
        header->stored_size >= SMALL_CHUNK_SIZE) {
        // A later row replaces an earlier one, so they stay in order.
        trace_writer_flush(store->gatherer);
        keep_chunk(store, header, stored);
        return;
    }
    struct column_decoder decoder;
    union trace_row row;
    chunk_unpack(&store->packer, header, stored, &decoder, &row);
    while (column_decoder_next(&decoder, &row)) {
        if (header->table == TRACE_PROCESSES)
            keep_process(store, row.process);
        else if (header->table == TRACE_THREADS)
            keep_thread(store, row.thread);
        else
            trace_write(store->gatherer, header->table, &row);
    }
    string_pool_sweep(&store->texts, keep_texts, store);
}

struct stored_chunks definition_store_take_generation(struct definition_store *store)
{
    if (store->gatherer)
        trace_writer_flush(store->gatherer);
    struct stored_chunks chunks = store->of_generation;
    store->of_generation = (struct stored_chunks){0};
    return chunks;
}

void definition_store_replay(struct definition_store *store, chunk_observer *observer,
                             void *context)
{
    if (store->gatherer)
        trace_writer_flush(store->gatherer);
    vector_for_each (chunk, &store->lasting)
        observer(context, *chunk, *chunk + 1);
    vector_for_each (chunk, &store->of_generation)
        observer(context, *chunk, *chunk + 1);
    CLEANUP(trace_writer_destroyp)
    struct trace_writer *writer = trace_writer_create_fileless(CHUNK_TARGET_SIZE);
    trace_writer_observe(writer, observer, context);
    vector_for_each (process, &store->processes)
        if (process->id)
            trace_write(writer, TRACE_PROCESSES, process);
    vector_for_each (thread, &store->threads)
        if (thread->id)
            trace_write(writer, TRACE_THREADS, thread);
    trace_writer_flush(writer);
}
