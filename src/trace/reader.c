#include "trace/reader.h"

#include "base/memory.h"
#include "trace/columns.h"
#include "trace/expansion.h"
#include "trace/unpacker.h"

struct trace_reader {
    struct window file;
    uint64_t offset;
    uint64_t stated_size; // Or 0.
    uint64_t stack_rows;  // By the headers of the chunks.
    bool is_live, is_arriving, is_plain, is_borrowed;
    struct trace_health health;
    uint64_t intact_samples, intact_event_blocks;
    uint64_t bytes_checked_in_vain;
    struct unpacker unpacker;
};

#define ROWS_AT_A_TIME 64
// Bounds checksum work: many bad headers could each claim the whole rest of the file.
#define MAX_READS_IN_VAIN 16

static void note_damage(struct trace_reader *reader, uint64_t offset, uint64_t size)
{
    if (!reader->health.damaged_parts++)
        reader->health.first_damage_offset = offset;
    reader->health.damaged_bytes += size;
}

static bool copy_from(struct window *file, uint64_t offset, void *ret, size_t size)
{
    struct bytes bytes = window_at(file, offset, size);
    return bytes.size == size && memcpy(ret, bytes.data, size);
}

static bool file_header_is_intact(struct window *file, struct file_header *ret)
{
    return copy_from(file, 0, ret, sizeof(*ret)) && ret->checksum == header_checksum(ret);
}

static bool chunk_header_at(struct window *file, uint64_t offset, struct chunk_header *ret)
{
    return copy_from(file, offset, ret, sizeof(*ret)) &&
           memcmp(ret->sync, CHUNK_SYNC, MARKER_SIZE) == 0 && ret->checksum == header_checksum(ret);
}

static struct error *check_start(struct window *file, const char *name)
{
    if (!file->size)
        return error_failure("%s is empty, not a kerntide trace; record one with: kerntide record "
                             "-- COMMAND",
                             name);
    struct bytes magic = window_at(file, 0, MARKER_SIZE);
    bool is_perf = bytes_equal(magic, (struct bytes){(const uint8_t *)"PERFILE2", MARKER_SIZE});
    struct chunk_header first_chunk;
    if (memcmp(magic.data, TRACE_MAGIC, magic.size) != 0 &&
        !chunk_header_at(file, sizeof(struct file_header), &first_chunk))
        return error_failure("%s is not a kerntide trace%s; record one with: kerntide record -- "
                             "COMMAND",
                             name,
                             is_perf ? " but a perf.data file, which kerntide import reads" : "");
    struct file_header header;
    if (file_header_is_intact(file, &header) &&
        (header.version > TRACE_VERSION || header.required_features & ~TRACE_KNOWN_FEATURES))
        return error_failure("%s needs a newer kerntide (format %u, features %#llx; this one reads "
                             "up to format %d); upgrade to open it",
                             name, header.version, (unsigned long long)header.required_features,
                             TRACE_VERSION);
    return NULL;
}

struct error *trace_check_start(const struct buffer *start, const char *name)
{
    return check_start(&(struct window){.size = start->count, .bytes = *start}, name);
}

static struct trace_reader *create_on(struct window file)
{
    struct trace_reader *reader = allocate(1, sizeof(*reader));
    reader->file = file;
    return reader;
}

// Checks the chunk headers, so that a trace that expands too far is refused before it uses memory.
static struct error *check_expansion(struct trace_reader *reader, const char *name)
{
    struct expansion expansion = {0};
    trace_reader_rewind(reader);
    for (struct trace_chunk chunk; trace_reader_skim_chunk(reader, &chunk);) {
        expansion_add(&expansion, &chunk.header);
        TRY(expansion_check(&expansion, reader->file.size, name));
    }
    reader->stack_rows = expansion.totals[EXPANSION_STACK_NODES];
    return NULL;
}

static struct error *open_window(struct window file, const char *name, struct trace_reader **ret)
{
    CLEANUP(trace_reader_destroyp) struct trace_reader *reader = create_on(file);
    TRY(check_start(&reader->file, name));
    TRY(check_expansion(reader, name));
    trace_reader_rewind(reader);
    *ret = take_pointer(reader);
    return NULL;
}

struct error *trace_reader_create_on_input(struct trace_input input, uint64_t size,
                                           const char *name, struct trace_reader **ret)
{
    return open_window((struct window){input, size}, name, ret);
}

struct error *trace_reader_create_in_memory(struct buffer *bytes, const char *name,
                                            struct trace_reader **ret)
{
    struct window file = {.size = bytes->count, .bytes = *bytes};
    *bytes = (struct buffer){0};
    return open_window(file, name, ret);
}

struct trace_reader *trace_reader_create_plain(struct bytes bytes)
{
    struct trace_reader *reader = create_on(
        (struct window){.size = bytes.size, .bytes = {(uint8_t *)bytes.data, bytes.size}});
    reader->is_plain = reader->is_borrowed = true;
    trace_reader_rewind(reader);
    return reader;
}

struct trace_reader *trace_reader_take_plain(struct buffer *bytes)
{
    struct trace_reader *reader = trace_reader_create_plain(buffer_bytes(bytes));
    reader->is_borrowed = false;
    *bytes = (struct buffer){0};
    return reader;
}

struct trace_reader *trace_reader_create_live(void)
{
    struct trace_reader *reader = create_on((struct window){0});
    reader->is_live = reader->is_arriving = true;
    reader->offset = sizeof(struct file_header);
    return reader;
}

struct error *trace_reader_receive(struct trace_reader *reader, struct bytes more, const char *name)
{
    struct window *file = &reader->file;
    bool has_started = file->size >= sizeof(struct file_header);
    window_advance(file, reader->offset, more);
    reader->is_arriving = more.size;
    reader->health.file_size = file->size;
    return has_started || !more.size ? NULL : check_start(file, name);
}

void trace_reader_destroy(struct trace_reader *reader)
{
    unpacker_deinit(&reader->unpacker);
    if (!reader->is_borrowed)
        window_deinit(&reader->file);
    free(reader);
}

void trace_reader_rewind(struct trace_reader *reader)
{
    struct file_header header;
    reader->health = (struct trace_health){.file_size = reader->file.size};
    reader->intact_samples = reader->intact_event_blocks = reader->bytes_checked_in_vain = 0;
    reader->offset = minimum(sizeof(header), reader->file.size);
    if (reader->offset == sizeof(header) && !file_header_is_intact(&reader->file, &header))
        note_damage(reader, 0, sizeof(header));
}

// The offset of the first intact chunk header at or after `offset`, or the file's size.
static uint64_t find_chunk(struct window *file, uint64_t offset, struct chunk_header *ret)
{
    *ret = (struct chunk_header){0};
    while (offset < file->size && !chunk_header_at(file, offset, ret))
        offset =
            window_find(file, offset + 1, (struct bytes){(const uint8_t *)CHUNK_SYNC, MARKER_SIZE});
    return offset;
}

// Returns NULL if the chunk's bytes are cut short or fail their checksum.
static const void *stored_bytes(struct trace_reader *reader, const struct trace_chunk *chunk)
{
    const struct chunk_header *header = &chunk->header;
    struct bytes stored =
        window_at(&reader->file, chunk->offset + sizeof(*header), header->stored_size);
    return stored.size == header->stored_size &&
                   ((reader->is_plain && chunk->was_decoded) ||
                    trace_checksum(stored.data, stored.size) == header->stored_checksum)
               ? stored.data
               : NULL;
}

static bool start_decoding(struct trace_reader *reader, const struct trace_chunk *chunk,
                           struct column_decoder *decoder, union trace_row *row)
{
    const struct chunk_header *header = &chunk->header;
    const void *stored = NULL;
    if (!unpacker_take(&reader->unpacker, chunk->offset)) {
        stored = chunk->stored ?: stored_bytes(reader, chunk);
        if (!stored || !(reader->is_plain || unpacker_unpack(&reader->unpacker, header, stored)))
            return false;
    }
    struct bytes payload = reader->is_plain ? (struct bytes){stored, header->stored_size}
                                            : buffer_bytes(&reader->unpacker.own.payload);
    column_decoder_init(decoder, trace_schema(header->table), payload, header->rows, row);
    return true;
}

// The index reveals chunks that left no readable header, or were cut out whole.
static void check_against_index(struct trace_reader *reader, const struct trace_chunk *chunk,
                                uint64_t offset)
{
    struct column_decoder decoder;
    union trace_row row;
    if (!start_decoding(reader, chunk, &decoder, &row))
        return;
    uint64_t samples = 0, blocks = 0;
    while (column_decoder_next(&decoder, &row)) {
        samples += row.index_entry.table == TRACE_SAMPLES ? row.index_entry.rows : 0;
        blocks += row.index_entry.table == TRACE_EVENT_BLOCKS ? row.index_entry.rows : 0;
    }
    if (decoder.malformed)
        return;
    reader->health.sealed = true;
    // A follower joins late, so earlier chunks are missing without any damage.
    if (reader->is_live)
        return;
    if (samples > reader->intact_samples)
        reader->health.damaged_samples = samples - reader->intact_samples;
    if (blocks > reader->intact_event_blocks)
        reader->health.damaged_event_blocks = blocks - reader->intact_event_blocks;
    if ((samples > reader->intact_samples || blocks > reader->intact_event_blocks) &&
        !reader->health.damaged_parts)
        note_damage(reader, offset, 0);
}

static bool next_chunk_is_arriving(struct trace_reader *reader)
{
    struct chunk_header header;
    uint64_t left = reader->file.size - reader->offset;
    return reader->is_arriving &&
           (left < sizeof(header) || (chunk_header_at(&reader->file, reader->offset, &header) &&
                                      header.stored_size > left - sizeof(header)));
}

// If the next header follows the chunk exactly, damage inside the chunk affects no other.
static bool can_be_checked_later(struct trace_reader *reader, const struct trace_chunk *chunk)
{
    struct chunk_header next;
    return chunk->header.table == TRACE_EVENT_BLOCKS &&
           chunk_header_at(&reader->file, chunk->offset + sizeof(next) + chunk->header.stored_size,
                           &next);
}

static bool next_chunk(struct trace_reader *reader, bool defers_events, struct trace_chunk *ret)
{
    struct window *file = &reader->file;
    struct chunk_header *header = &ret->header;
    while (reader->offset < file->size && !next_chunk_is_arriving(reader)) {
        uint64_t start = reader->offset;
        uint64_t found = find_chunk(file, start, header);
        if (found != start) {
            // Less than a header at the very end is where the file was cut, not damage.
            if (file->size - start >= sizeof(*header) || reader->health.sealed)
                note_damage(reader, start, found - start);
            reader->offset = found;
            continue;
        }

        ret->offset = start;
        ret->was_decoded = false;
        bool whole = header->stored_size <= file->size - start - sizeof(*header);
        bool is_deferred = defers_events && can_be_checked_later(reader, ret);
        ret->stored = whole && !is_deferred ? stored_bytes(reader, ret) : NULL;
        if (!ret->stored && !is_deferred) {
            if (header->table == TRACE_SAMPLES)
                reader->health.damaged_samples += header->rows;
            else if (header->table == TRACE_EVENT_BLOCKS)
                reader->health.damaged_event_blocks += header->rows;
            // The chunk may have lost bytes, so its size does not locate the next header.
            reader->bytes_checked_in_vain += whole ? header->stored_size : 0;
            reader->offset = reader->bytes_checked_in_vain / MAX_READS_IN_VAIN > file->size
                                 ? file->size
                                 : find_chunk(file, start + sizeof(*header), header);
            if (whole || reader->offset < file->size)
                note_damage(reader, start, reader->offset - start);
            continue;
        }

        reader->offset += sizeof(*header) + header->stored_size;
        reader->health.sealed = false;
        if (header->table == TRACE_SAMPLES)
            reader->intact_samples += header->rows;
        else if (header->table == TRACE_EVENT_BLOCKS)
            reader->intact_event_blocks += header->rows;
        else if (header->table == TRACE_INDEX)
            check_against_index(reader, ret, start);
        else if (!trace_schema(header->table))
            reader->health.unknown_chunks++;
        return true;
    }
    return false;
}

bool trace_reader_next_chunk(struct trace_reader *reader, struct trace_chunk *ret)
{
    return next_chunk(reader, false, ret);
}

bool trace_reader_skim_chunk(struct trace_reader *reader, struct trace_chunk *ret)
{
    return next_chunk(reader, true, ret);
}

void trace_reader_decode(struct trace_reader *reader, struct trace_chunk *chunk,
                         trace_row_handler *handler, void *context)
{
    struct column_decoder decoder;
    union trace_row rows[ROWS_AT_A_TIME];
    uint32_t rejected = chunk->header.rows;
    if (start_decoding(reader, chunk, &decoder, rows)) {
        for (size_t i = 1; i < ARRAY_COUNT(rows) && i < chunk->header.rows; i++)
            rows[i] = rows[0];
        for (size_t count; (count = column_decoder_take(&decoder, rows, ARRAY_COUNT(rows)));)
            for (size_t i = 0; i < count; i++)
                rejected -= handler(context, &rows[i]);
    }
    bool is_counted = chunk->was_decoded;
    chunk->was_decoded = true;
    if (!rejected || is_counted)
        return;
    note_damage(reader, chunk->offset, sizeof(chunk->header) + chunk->header.stored_size);
    if (chunk->header.table == TRACE_SAMPLES) {
        reader->health.damaged_samples += rejected;
        reader->intact_samples -= rejected;
    } else if (chunk->header.table == TRACE_EVENT_BLOCKS) {
        reader->health.damaged_event_blocks += rejected;
        reader->intact_event_blocks -= rejected;
    }
}

void trace_reader_use_threads(struct trace_reader *reader, const struct task_runner *runner)
{
    reader->unpacker.runner = runner;
}

void trace_reader_expect(struct trace_reader *reader, const struct trace_chunk *chunk)
{
    unpacker_read_ahead(&reader->unpacker, reader->file.input, chunk->offset, &chunk->header);
}

bool trace_reader_id_is_plausible(const struct trace_reader *reader, uint64_t id)
{
    return id < minimum(MIB + 16 * reader->file.size, UINT64_C(1) << 31);
}

uint64_t trace_reader_stack_rows(const struct trace_reader *reader)
{
    return minimum(reader->stack_rows, UINT64_C(1) << 30);
}

struct trace_health trace_reader_health(const struct trace_reader *reader)
{
    struct trace_health health = reader->health;
    health.file_size = reader->stated_size ?: health.file_size;
    return health;
}

void trace_reader_state_size(struct trace_reader *reader, uint64_t size)
{
    reader->stated_size = size;
}
