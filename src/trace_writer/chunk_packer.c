#include "trace_writer/chunk_packer.h"

#include "base/memory.h"
#include "base/numbers.h"

// Level 3 takes twice as long, and saves 2% at most.
#define COMPRESSION_LEVEL 2
// A negative level builds no entropy tables, which are most of the work for a small chunk.
#define LIGHT_LEVEL (-7)
#define MAX_LIGHT_SIZE (8 * KIB)

void chunk_packer_deinit(struct chunk_packer *packer)
{
    vector_deinit(&packer->payload);
    vector_deinit(&packer->stored);
    ZSTD_freeCCtx(take_pointer(packer->compressor));
    ZSTD_freeDCtx(take_pointer(packer->decompressor));
}

struct file_header make_file_header(void)
{
    struct file_header header = {.version = TRACE_VERSION};
    memcpy(header.magic, TRACE_MAGIC, MARKER_SIZE);
    header.checksum = header_checksum(&header);
    return header;
}

static void compress(struct chunk_packer *packer, uint32_t table)
{
    struct buffer *payload = &packer->payload, *stored = &packer->stored;
    packer->compressor = packer->compressor ?: ZSTD_createCCtx();
    if (!packer->compressor)
        out_of_memory(MIB);
    vector_reserve(stored, ZSTD_compressBound(payload->count));
    // Events can come as fast as they are packed, and have little for a longer search to find.
    int level = table == TRACE_EVENT_BLOCKS ? 1 : COMPRESSION_LEVEL;
    if (packer->compresses_lightly && payload->count <= MAX_LIGHT_SIZE)
        level = LIGHT_LEVEL;
    stored->count = ZSTD_compressCCtx(packer->compressor, stored->items, stored->capacity,
                                      payload->items, payload->count, level);
    if (ZSTD_isError(stored->count))
        out_of_memory(payload->count);
}

struct chunk_header chunk_pack(struct chunk_packer *packer, uint32_t table,
                               struct column_encoder *rows)
{
    struct chunk_header header = {
        .table = table, .rows = rows->rows, .first_ns = rows->first_ns, .last_ns = rows->last_ns};
    struct buffer *stored = &packer->stored,
                  *payload = packer->is_plain ? stored : &packer->payload;
    column_encoder_take(rows, payload);
    if (!packer->is_plain)
        compress(packer, table);

    memcpy(header.sync, CHUNK_SYNC, MARKER_SIZE);
    header.stored_size = (uint32_t)stored->count;
    header.payload_size = (uint32_t)payload->count;
    header.stored_checksum = trace_checksum(stored->items, stored->count);
    header.checksum = header_checksum(&header);
    return header;
}

void chunk_unpack(struct chunk_packer *packer, const struct chunk_header *header,
                  const void *stored, struct column_decoder *decoder, union trace_row *row)
{
    struct buffer *payload = &packer->payload;
    vector_reserve(payload, header->payload_size);
    packer->decompressor = packer->decompressor ?: ZSTD_createDCtx();
    if (!packer->decompressor)
        out_of_memory(MIB);
    payload->count = ZSTD_decompressDCtx(packer->decompressor, payload->items, header->payload_size,
                                         stored, header->stored_size);
    if (ZSTD_isError(payload->count))
        out_of_memory(header->payload_size);
    column_decoder_init(decoder, trace_schema(header->table), buffer_bytes(payload), header->rows,
                        row);
}
