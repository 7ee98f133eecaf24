#include "trace_writer/circular/circular.h"

#include "base/memory.h"
#include "trace_writer/circular/contents.h"

// Chunks are dropped whole, so the ring is to hold at least this many.
#define MIN_CHUNK_COUNT 8

struct circular *circular_create(uint64_t size)
{
    struct circular *circular = allocate(1, sizeof(*circular));
    circular->size = size;
    return circular;
}

static void free_chunks(struct held_chunks *chunks)
{
    vector_for_each (chunk, chunks)
        free(*chunk);
    vector_deinit(chunks);
}

void circular_destroy(struct circular *circular)
{
    definition_store_deinit(&circular->definitions);
    free_chunks(&circular->ring);
    vector_deinit(&circular->notes);
    event_types_deinit(&circular->types);
    thread_states_deinit(&circular->threads);
    chunk_packer_deinit(&circular->packer);
    arena_deinit(&circular->arena);
    free(circular);
}

static uint64_t size_of(const struct held_chunk *chunk)
{
    return sizeof(*chunk) + chunk->header.stored_size;
}

static bool ends_before(const struct held_chunk *a, const struct held_chunk *b)
{
    return a->end_ns < b->end_ns || (a->end_ns == b->end_ns && a->serial < b->serial);
}

static void hold(struct circular *circular, struct held_chunk *chunk)
{
    size_t index = circular->ring.count;
    vector_push(&circular->ring, chunk);
    struct held_chunk **heap = circular->ring.items;
    for (; index && ends_before(chunk, heap[(index - 1) / 2]); index = (index - 1) / 2)
        heap[index] = heap[(index - 1) / 2];
    heap[index] = chunk;
    circular->held_size += size_of(chunk);
}

void circular_note_states(struct circular *circular, const struct held_chunk *chunk,
                          uint64_t before_ns)
{
    if (chunk->header.table != TRACE_EVENT_BLOCKS || chunk->header.first_ns >= before_ns ||
        !thread_states_are_wanted(&circular->threads))
        return;
    struct column_decoder decoder;
    union trace_row row;
    chunk_unpack(&circular->packer, &chunk->header, chunk->stored, &decoder, &row);
    while (column_decoder_next(&decoder, &row))
        thread_states_add_block(&circular->threads, &circular->types, &row.event_block, before_ns);
}

static void drop_oldest(struct circular *circular)
{
    struct held_chunk **heap = circular->ring.items, *oldest = heap[0];
    size_t count = --circular->ring.count, index = 0;
    for (size_t child; (child = 2 * index + 1) < count; index = child) {
        child += child + 1 < count && ends_before(heap[child + 1], heap[child]);
        if (ends_before(heap[count], heap[child]))
            break;
        heap[index] = heap[child];
    }
    heap[index] = heap[count];
    circular->held_size -= size_of(oldest);
    if (oldest->end_ns >= circular->whole_from_ns)
        circular->whole_from_ns = oldest->end_ns + 1;
    circular_note_states(circular, oldest, UINT64_MAX);
    free(oldest);
}

static void read_incidents(struct circular *circular, struct held_chunk *chunk)
{
    struct column_decoder decoder;
    union trace_row row;
    struct trace_incident *incident = &row.incident;
    chunk_unpack(&circular->packer, &chunk->header, chunk->stored, &decoder, &row);
    while (column_decoder_next(&decoder, &row)) {
        chunk->end_ns = maximum(chunk->end_ns, incident->time_ns + incident->span_ns);
        if (incident->kind == INCIDENT_TASKS_LOST) {
            circular->lost_task_records += incident->count;
        } else if (incident->kind == INCIDENT_NOTE) {
            vector_push(&circular->notes, *incident);
            vector_last(&circular->notes)->text = arena_copy_text(&circular->arena, incident->text);
        }
    }
}

static void read_types(struct circular *circular, const struct chunk_header *header,
                       const void *stored)
{
    struct column_decoder decoder;
    union trace_row row;
    chunk_unpack(&circular->packer, header, stored, &decoder, &row);
    while (column_decoder_next(&decoder, &row))
        if (event_types_add(&circular->types, &row.event_type))
            thread_states_add_type(&circular->threads, &circular->types, row.event_type.id);
}

static void add_chunk(void *context, const struct chunk_header *header, const void *stored)
{
    struct circular *circular = context;
    if (header->table == TRACE_END)
        return;
    if (header->table == TRACE_EVENT_TYPES)
        read_types(circular, header, stored);
    if (table_holds_definitions(header->table)) {
        definition_store_add(&circular->definitions, header, stored);
        return;
    }
    struct held_chunk *chunk = reallocate(NULL, 1, sizeof(*chunk) + header->stored_size);
    *chunk = (struct held_chunk){circular->next_serial++, header->last_ns, *header};
    memcpy(chunk->stored, stored, header->stored_size);
    if (header->table == TRACE_INCIDENTS)
        read_incidents(circular, chunk);
    hold(circular, chunk);
    // One block of events can be larger than a small ring, which would then hold nothing.
    while (circular->held_size > circular->size &&
           size_of(circular->ring.items[0]) <= circular->held_size / 2)
        drop_oldest(circular);
}

struct trace_writer *circular_create_writer(struct circular *circular)
{
    struct trace_writer *writer = trace_writer_create_fileless(circular->size / MIN_CHUNK_COUNT);
    trace_writer_observe(writer, add_chunk, circular);
    return writer;
}

uint64_t circular_held_size(const struct circular *circular)
{
    return circular->held_size;
}

uint64_t circular_overwritten_ns(const struct circular *circular)
{
    return circular->whole_from_ns;
}
