#include "trace/unpacker.h"

#include "base/memory.h"

// A smaller chunk is done in about the time that a thread takes to start.
#define MIN_AHEAD_SIZE (128 * KIB)

static void finish_task(struct unpacker *unpacker)
{
    if (unpacker->task)
        unpacker->runner->finish(take_pointer(unpacker->task));
}

void unpacker_deinit(struct unpacker *unpacker)
{
    finish_task(unpacker);
    ZSTD_freeDCtx(unpacker->own.decompressor);
    ZSTD_freeDCtx(unpacker->ahead.decompressor);
    vector_deinit(&unpacker->own.payload);
    vector_deinit(&unpacker->ahead.payload);
    vector_deinit(&unpacker->stored);
}

static void make_room(struct unpacking *unpacking, const struct chunk_header *header)
{
    if (!unpacking->decompressor && !(unpacking->decompressor = ZSTD_createDCtx()))
        out_of_memory(MIB);
    vector_reserve(&unpacking->payload, header->payload_size);
    unpacking->payload.count = header->payload_size;
}

static bool decompress(struct unpacking *unpacking, const struct chunk_header *header,
                       const void *stored)
{
    return ZSTD_decompressDCtx(unpacking->decompressor, unpacking->payload.items,
                               header->payload_size, stored,
                               header->stored_size) == header->payload_size;
}

bool unpacker_unpack(struct unpacker *unpacker, const struct chunk_header *header,
                     const void *stored)
{
    if (header->payload_size > CHUNK_MAX_SIZE)
        return false;
    make_room(&unpacker->own, header);
    return decompress(&unpacker->own, header, stored);
}

static void *unpack_ahead(void *context)
{
    struct unpacker *unpacker = context;
    const struct chunk_header *header = &unpacker->header;
    uint8_t *stored = unpacker->stored.items;
    size_t size = unpacker->input.read(unpacker->input.context, unpacker->offset + sizeof(*header),
                                       stored, header->stored_size);
    unpacker->is_unpacked = size == header->stored_size &&
                            trace_checksum(stored, size) == header->stored_checksum &&
                            decompress(&unpacker->ahead, header, stored);
    return NULL;
}

void unpacker_read_ahead(struct unpacker *unpacker, struct trace_input input, uint64_t offset,
                         const struct chunk_header *header)
{
    if (!unpacker->runner || !input.read || header->payload_size < MIN_AHEAD_SIZE ||
        header->payload_size > CHUNK_MAX_SIZE || header->stored_size > CHUNK_MAX_SIZE)
        return;
    finish_task(unpacker);
    unpacker->input = input;
    unpacker->offset = offset;
    unpacker->header = *header;
    make_room(&unpacker->ahead, header);
    vector_reserve(&unpacker->stored, header->stored_size);
    unpacker->task = unpacker->runner->start(unpack_ahead, unpacker);
}

bool unpacker_take(struct unpacker *unpacker, uint64_t offset)
{
    if (!unpacker->task || unpacker->offset != offset)
        return false;
    finish_task(unpacker);
    struct buffer spare = unpacker->own.payload;
    unpacker->own.payload = unpacker->ahead.payload;
    unpacker->ahead.payload = spare;
    return unpacker->is_unpacked;
}
