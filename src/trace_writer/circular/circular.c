#include "trace_writer/circular/circular.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "trace_writer/circular/contents.h"
#include "trace_writer/renumbering.h"

// Chunks are dropped whole, so the ring is to hold at least this many.
#define MIN_CHUNK_COUNT 8
// The open and the previous generation, so that ending a generation never empties a small ring.
#define UNCOUNTED_GENERATIONS 2

struct circular *circular_create(uint64_t size, uint64_t held_ns)
{
    struct circular *circular = allocate(1, sizeof(*circular));
    circular->size = size;
    circular->held_ns = held_ns;
    vector_push(&circular->generations, {1});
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
    vector_for_each (generation, &circular->generations)
        generation_deinit(generation);
    vector_deinit(&circular->generations);
    unpacked_generation_deinit(&circular->unpacked);
    vector_deinit(&circular->written_keys);
    vector_deinit(&circular->notes);
    vector_deinit(&circular->reservations);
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
    vector_last(&circular->generations)->holders++;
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
        thread_states_add_block(&circular->threads, &circular->types, &row.event_block,
                                chunk->generation, before_ns);
}

static uint64_t size_of_generation(const struct generation *generation)
{
    uint64_t size = generation->module_keys.count * sizeof(uint64_t);
    vector_for_each (chunk, &generation->chunks)
        size += sizeof(**chunk) + (*chunk)->stored_size;
    return size;
}

static void drop_unused_generations(struct circular *circular)
{
    while (circular->generations.count > UNCOUNTED_GENERATIONS &&
           !circular->generations.items[0].holders) {
        struct generation oldest = vector_take_first(&circular->generations);
        thread_states_keep_stacks(&circular->threads, &oldest);
        circular->held_size -= size_of_generation(&oldest);
        generation_deinit(&oldest);
    }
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
    struct generation *generations = circular->generations.items;
    generations[oldest->generation - generations->number].holders--;
    free(oldest);
    drop_unused_generations(circular);
}

static void make_room(struct circular *circular)
{
    // One block of events can be larger than a small ring, which would then hold nothing.
    while (circular->held_size > circular->size &&
           (size_of(circular->ring.items[0]) <= circular->held_size / 2 ||
            circular->generations.count > UNCOUNTED_GENERATIONS))
        drop_oldest(circular);
}

void circular_drop_before(struct circular *circular, uint64_t time_ns)
{
    if (time_ns > circular->whole_from_ns)
        circular->whole_from_ns = time_ns;
    while (circular->ring.count && circular->ring.items[0]->end_ns < time_ns)
        drop_oldest(circular);
}

void circular_reserve(struct circular *circular, uint64_t from_ns, uint64_t until_ns)
{
    if (circular->held_ns)
        vector_push(&circular->reservations, {from_ns, until_ns});
}

static void drop_expired(struct circular *circular, uint64_t now_ns)
{
    vector_retain(reservation, &circular->reservations, reservation->until_ns > now_ns);
    uint64_t from_ns = now_ns - minimum(now_ns, circular->held_ns);
    if (circular->reservations.count)
        from_ns = minimum(from_ns, circular->reservations.items[0].from_ns);
    circular_drop_before(circular, from_ns);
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

static void keep_unpacked(struct circular *circular, const struct chunk_header *header,
                          const void *stored)
{
    struct column_decoder decoder;
    union trace_row row;
    chunk_unpack(&circular->packer, header, stored, &decoder, &row);
    while (column_decoder_next(&decoder, &row))
        unpacked_generation_add(&circular->unpacked, header->table, &row);
}

static void add_chunk(void *context, const struct chunk_header *header, const void *stored)
{
    struct circular *circular = context;
    if (header->table == TRACE_END)
        return;
    if (header->table == TRACE_EVENT_TYPES)
        read_types(circular, header, stored);
    if (circular->held_ns && table_is_of_generation(header->table))
        keep_unpacked(circular, header, stored);
    if (table_holds_definitions(header->table)) {
        definition_store_add(&circular->definitions, header, stored);
        return;
    }
    struct held_chunk *chunk = reallocate(NULL, 1, sizeof(*chunk) + header->stored_size);
    *chunk =
        (struct held_chunk){circular->next_serial++, vector_last(&circular->generations)->number,
                            header->last_ns, *header};
    memcpy(chunk->stored, stored, header->stored_size);
    if (header->table == TRACE_INCIDENTS)
        read_incidents(circular, chunk);
    hold(circular, chunk);
    make_room(circular);
    // Event times cannot serve as the current time, since a program can give its events any time.
    if (circular->held_ns && header->table != TRACE_EVENT_BLOCKS)
        drop_expired(circular, header->first_ns);
}

static void end_generation(void *context, struct stack_id_counts counts)
{
    struct circular *circular = context;
    struct generation *ended = vector_last(&circular->generations);
    unpacked_generation_deinit(&circular->unpacked);
    ended->chunks = definition_store_take_generation(&circular->definitions);
    if (circular->generations.count >= UNCOUNTED_GENERATIONS)
        circular->held_size += size_of_generation(ended + 1 - UNCOUNTED_GENERATIONS);
    vector_push(&circular->generations, {ended->number + 1});
    drop_unused_generations(circular);
    make_room(circular);
}

void circular_key_module(struct circular *circular, uint32_t module, uint64_t key)
{
    struct module_keys *keys = &vector_last(&circular->generations)->module_keys;
    *vector_slot(keys, module) = key;
}

const struct generation *circular_last_generation(const struct circular *circular)
{
    return vector_last(&circular->generations) - 1;
}

uint64_t circular_module_key(const struct circular *circular, uint64_t module)
{
    const struct module_keys *keys = &vector_last(&circular->generations)->module_keys;
    return module < keys->count ? keys->items[module] : 0;
}

void circular_replay_definitions(struct circular *circular, chunk_observer *observer, void *context)
{
    definition_store_replay(&circular->definitions, observer, context);
}

void circular_write_notes(const struct circular *circular, struct trace_writer *writer)
{
    vector_for_each (note, &circular->notes)
        trace_write_note(writer, "%s", note->text);
}

struct trace_writer *circular_create_writer(struct circular *circular)
{
    struct trace_writer *writer = trace_writer_create_fileless(circular->size / MIN_CHUNK_COUNT);
    if (circular->held_ns)
        trace_writer_compress_lightly(writer);
    trace_writer_observe(writer, add_chunk, circular);
    trace_writer_observe_generations(writer, end_generation, circular);
    return writer;
}

uint64_t circular_size(const struct circular *circular)
{
    return circular->size;
}

uint64_t circular_held_size(const struct circular *circular)
{
    return circular->held_size;
}

uint64_t circular_overwritten_ns(const struct circular *circular)
{
    return circular->whole_from_ns;
}
