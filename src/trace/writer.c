#include "trace/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>

#include "base/file.h"
#include "base/memory.h"
#include "trace/chunk_packer.h"

#define MIN_BATCH_SIZE UINT64_C(256)

// Upper bounds on the last two chunks.
#define CLOSING_CHUNKS_SIZE 512
#define INDEX_ENTRY_SIZE 24

struct observer {
    chunk_observer *function;
    void *context;
};

struct trace_writer {
    int fd; // -1 if there is no file.
    uint64_t size, max_size, batch_size;
    uint64_t resource_limit; // RLIMIT_FSIZE
    int failure;
    uint64_t unwritten_samples;
    bool has_frames;
    struct column_encoder tables[TRACE_TABLE_LIMIT];
    size_t pending_size;
    struct chunk_packer packer;
    VECTOR(struct observer) observers;
};

struct trace_writer *trace_writer_create_fileless(uint64_t batch_size)
{
    struct trace_writer *writer = allocate(1, sizeof(*writer));
    writer->fd = -1;
    writer->size = sizeof(struct file_header);
    writer->max_size = writer->resource_limit = UINT64_MAX;
    writer->batch_size = minimum(batch_size, CHUNK_TARGET_SIZE);
    for (uint32_t table = 1; table < TRACE_TABLE_LIMIT; table++)
        writer->tables[table].schema = trace_schema(table);
    return writer;
}

struct error *trace_writer_create(int fd, uint64_t max_size, struct trace_writer **ret)
{
    struct file_header header = make_file_header();
    int failure = file_write_all(fd, &header, sizeof(header));
    if (failure)
        return error_system(failure, "cannot write the trace");

    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_FSIZE, &limit);
    struct trace_writer *writer = trace_writer_create_fileless(CHUNK_TARGET_SIZE);
    writer->fd = fd;
    writer->max_size = max_size ?: UINT64_MAX;
    writer->resource_limit = limit.rlim_cur;
    *ret = writer;
    return NULL;
}

void trace_writer_destroy(struct trace_writer *writer)
{
    for (uint32_t table = 1; table < TRACE_TABLE_LIMIT; table++)
        column_encoder_deinit(&writer->tables[table]);
    chunk_packer_deinit(&writer->packer);
    vector_deinit(&writer->observers);
    free(writer);
}

void trace_writer_observe(struct trace_writer *writer, chunk_observer *observer, void *context)
{
    vector_push(&writer->observers, {observer, context});
}

// Claims room for `size` bytes and the end of the file after them.
static int reserve(struct trace_writer *writer, uint64_t size)
{
    size += CLOSING_CHUNKS_SIZE + INDEX_ENTRY_SIZE * (writer->tables[TRACE_INDEX].rows + 2ULL);
    if (writer->size + size > writer->max_size)
        return TRACE_SIZE_LIMIT_REACHED;
    if (writer->size + size > writer->resource_limit)
        return EFBIG;
    // Where space cannot be claimed ahead, the write itself will tell.
    if (fallocate(writer->fd, FALLOC_FL_KEEP_SIZE, (off_t)writer->size, (off_t)size) < 0 &&
        (errno == ENOSPC || errno == EDQUOT))
        return errno;
    return 0;
}

// Drops a partly written chunk, and gives back space claimed beyond the end.
static void cut_back(struct trace_writer *writer)
{
    if (ftruncate(writer->fd, (off_t)writer->size) == 0)
        lseek(writer->fd, (off_t)writer->size, SEEK_SET);
}

static int append(struct trace_writer *writer, const struct chunk_header *header,
                  const void *stored)
{
    if (header->table != TRACE_END && header->table != TRACE_INDEX) {
        int failure = writer->failure ?: reserve(writer, sizeof(*header) + header->stored_size);
        if (failure)
            return failure;
    }
    int failure = file_write_all(writer->fd, header, sizeof(*header))
                      ?: file_write_all(writer->fd, stored, header->stored_size);
    if (failure)
        cut_back(writer);
    return failure;
}

void trace_writer_copy_chunk(struct trace_writer *writer, const struct chunk_header *header,
                             const void *stored)
{
    int failure = writer->fd < 0 ? 0 : append(writer, header, stored);
    if (failure) {
        writer->failure = writer->failure ?: failure;
        if (header->table == TRACE_SAMPLES)
            writer->unwritten_samples += header->rows;
        return;
    }
    struct trace_index_entry entry = {writer->size, header->table, header->rows, header->first_ns,
                                      header->last_ns};
    if (writer->fd >= 0)
        column_encoder_add(&writer->tables[TRACE_INDEX], &entry);
    writer->size += sizeof(*header) + header->stored_size;
    writer->has_frames |= header->table == TRACE_FRAMES;
    vector_for_each (observer, &writer->observers)
        observer->function(observer->context, header, stored);
}

static void flush_table(struct trace_writer *writer, uint32_t table)
{
    struct chunk_header header = chunk_pack(&writer->packer, table, &writer->tables[table]);
    trace_writer_copy_chunk(writer, &header, writer->packer.stored.items);
}

void trace_writer_flush(struct trace_writer *writer)
{
    for (uint32_t table = 1; table < TRACE_TABLE_LIMIT; table++)
        if (table != TRACE_INDEX && writer->tables[table].rows)
            flush_table(writer, table);
    writer->pending_size = 0;
}

void trace_write(struct trace_writer *writer, enum trace_table table, const void *row)
{
    struct column_encoder *encoder = &writer->tables[table];
    size_t before = encoder->size;
    column_encoder_add(encoder, row);
    writer->pending_size += encoder->size - before;
    // Near a size limit, smaller batches keep the last one from taking most of the trace with it.
    uint64_t room = minimum(writer->max_size, writer->resource_limit) - writer->size;
    if (writer->pending_size >= writer->batch_size ||
        writer->pending_size > maximum(room / 2, MIN_BATCH_SIZE))
        trace_writer_flush(writer);
}

void trace_writer_end(struct trace_writer *writer, struct trace_end end)
{
    trace_writer_flush(writer);
    if (writer->failure)
        end.reason =
            writer->failure == TRACE_SIZE_LIMIT_REACHED ? END_SIZE_LIMIT : END_WRITE_FAILED;
    end.unwritten_samples = writer->unwritten_samples;
    trace_write(writer, TRACE_END, &end);
    trace_writer_flush(writer);
}

void trace_writer_seal(struct trace_writer *writer)
{
    trace_writer_flush(writer);
    flush_table(writer, TRACE_INDEX);
    cut_back(writer);
}

int trace_writer_failure(const struct trace_writer *writer)
{
    return writer->failure;
}

uint64_t trace_writer_size(const struct trace_writer *writer)
{
    return writer->size;
}

bool trace_writer_has_frames(const struct trace_writer *writer)
{
    return writer->has_frames;
}
