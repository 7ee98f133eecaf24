#include "trace_writer/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "base/memory.h"
#include "base/text.h"
#include "os/file.h"
#include "os/thread_pool.h"
#include "trace_writer/batch.h"
#include "trace_writer/row_totals.h"

#define MIN_BATCH_SIZE UINT64_C(256)

// Upper bounds on the last chunks: the end, the count of unwritten events, and the index.
#define CLOSING_CHUNKS_SIZE 704
#define INDEX_ENTRY_SIZE 24

struct observer {
    chunk_observer *function;
    void *context;
};

struct observer_of_generations {
    generation_observer *function;
    void *context;
};

struct trace_writer {
    int fd;                // -1 if there is no file.
    struct buffer *memory; // May be NULL.
    uint64_t size, max_size, batch_size;
    uint64_t resource_limit; // RLIMIT_FSIZE
    int failure;
    uint64_t disk_limit;   // The size at which the disk would be full, when last looked at.
    bool is_file;          // False for a pipe or a device.
    bool is_cut_short;     // Rows were dropped before the end of the recording.
    uint64_t refused_size; // After a failure, the size that it could not reach.
    struct totals written, unwritten; // These totals leave out chunks that were copied.
    bool has_frames;
    // One batch for each thread that compresses. The first `full_batches` wait for the others to
    // fill.
    VECTOR(struct batch *) batches;
    size_t full_batches, pending_size;
    struct thread_pool *pool; // May be NULL.
    struct column_encoder index;
    VECTOR(struct observer) observers;
    VECTOR(struct observer_of_generations) generation_observers;
    flush_observer *flush_observer; // May be NULL.
    void *flush_context;
};

struct trace_writer *trace_writer_create_fileless(uint64_t batch_size)
{
    struct trace_writer *writer = allocate(1, sizeof(*writer));
    writer->fd = -1;
    writer->size = sizeof(struct file_header);
    writer->max_size = writer->resource_limit = writer->disk_limit = UINT64_MAX;
    writer->batch_size = minimum(batch_size, CHUNK_TARGET_SIZE);
    vector_push(&writer->batches, batch_create());
    writer->index.schema = trace_schema(TRACE_INDEX);
    return writer;
}

struct trace_writer *trace_writer_create_in_memory(struct buffer *bytes)
{
    struct file_header header = make_file_header();
    bytes->count = 0;
    buffer_append(bytes, &header, sizeof(header));
    struct trace_writer *writer = trace_writer_create_fileless(CHUNK_TARGET_SIZE);
    writer->memory = bytes;
    return writer;
}

struct trace_writer *trace_writer_create_plain(struct buffer *bytes)
{
    struct trace_writer *writer = trace_writer_create_in_memory(bytes);
    writer->batches.items[0]->packer.is_plain = true;
    return writer;
}

static void measure_disk(struct trace_writer *writer)
{
    struct statfs disk;
    if (!writer->is_file || fstatfs(writer->fd, &disk) < 0 || !disk.f_blocks)
        return;
    // The rest of the last block is ours already.
    uint64_t block_size = (uint64_t)disk.f_bsize ?: 1;
    writer->disk_limit = (writer->size / block_size + 1 + disk.f_bfree) * block_size;
}

static uint64_t size_limit(const struct trace_writer *writer)
{
    uint64_t allowed = minimum(writer->max_size, writer->resource_limit);
    return minimum(allowed, writer->disk_limit);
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
    struct stat status;
    writer->is_file = fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
    measure_disk(writer);
    *ret = writer;
    return NULL;
}

void trace_writer_destroy(struct trace_writer *writer)
{
    vector_for_each (batch, &writer->batches)
        batch_destroy(*batch);
    vector_deinit(&writer->batches);
    column_encoder_deinit(&writer->index);
    vector_deinit(&writer->observers);
    vector_deinit(&writer->generation_observers);
    free(writer);
}

void trace_writer_compress_with(struct trace_writer *writer, struct thread_pool *pool)
{
    if (writer->full_batches)
        trace_writer_flush(writer);
    writer->pool = pool;
    while (pool && writer->batches.count < thread_pool_size(pool))
        vector_push(&writer->batches, batch_create());
}

void trace_writer_compress_lightly(struct trace_writer *writer)
{
    writer->batches.items[0]->packer.compresses_lightly = true;
}

void trace_writer_observe(struct trace_writer *writer, chunk_observer *observer, void *context)
{
    vector_push(&writer->observers, {observer, context});
}

void trace_writer_observe_flushes(struct trace_writer *writer, flush_observer *observer,
                                  void *context)
{
    writer->flush_observer = observer;
    writer->flush_context = context;
}

void trace_writer_observe_generations(struct trace_writer *writer, generation_observer *observer,
                                      void *context)
{
    vector_push(&writer->generation_observers, {observer, context});
}

void trace_writer_end_generation(struct trace_writer *writer, struct stack_id_counts counts)
{
    trace_writer_flush(writer);
    vector_for_each (observer, &writer->generation_observers)
        observer->function(observer->context, counts);
}

// Claims room for `count` chunks of `size` bytes in all, and the end of the file after them.
static int reserve(struct trace_writer *writer, uint64_t count, uint64_t size)
{
    size += CLOSING_CHUNKS_SIZE + INDEX_ENTRY_SIZE * (writer->index.rows + count + 2);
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
    if (writer->failure != TRACE_FILE_CHANGED && ftruncate(writer->fd, (off_t)writer->size) == 0)
        lseek(writer->fd, (off_t)writer->size, SEEK_SET);
}

// Another program has emptied the file or written over it, so what it holds is no longer ours.
static bool was_changed(struct trace_writer *writer)
{
    struct stat status;
    if (writer->is_file && fstat(writer->fd, &status) == 0 &&
        (uint64_t)status.st_size != writer->size)
        writer->failure = TRACE_FILE_CHANGED;
    return writer->failure == TRACE_FILE_CHANGED;
}

static bool has_room(struct trace_writer *writer, uint64_t count, uint64_t size)
{
    if (writer->fd >= 0 && !writer->failure && !was_changed(writer)) {
        writer->refused_size = writer->size + size;
        writer->failure = reserve(writer, count, size);
    }
    return !writer->failure;
}

static bool append(struct trace_writer *writer, const struct chunk_header *header,
                   const void *stored)
{
    if (writer->fd >= 0) {
        int failure = file_write_all(writer->fd, header, sizeof(*header))
                          ?: file_write_all(writer->fd, stored, header->stored_size);
        if (failure) {
            writer->failure = writer->failure ?: failure;
            cut_back(writer);
            return false;
        }
    } else if (writer->memory) {
        buffer_append(writer->memory, header, sizeof(*header));
        buffer_append(writer->memory, stored, header->stored_size);
    }
    if (writer->fd >= 0 || writer->memory)
        column_encoder_add(&writer->index,
                           &(struct trace_index_entry){writer->size, header->table, header->rows,
                                                       header->first_ns, header->last_ns});
    writer->size += sizeof(*header) + header->stored_size;
    writer->has_frames |= header->table == TRACE_FRAMES;
    writer->written.elapsed_ns = maximum(writer->written.elapsed_ns, header->last_ns);
    vector_for_each (observer, &writer->observers)
        observer->function(observer->context, header, stored);
    return true;
}

void trace_writer_copy_chunk(struct trace_writer *writer, const struct chunk_header *header,
                             const void *stored)
{
    if (has_room(writer, 1, sizeof(*header) + header->stored_size))
        append(writer, header, stored);
}

// A batch gets room as a whole, so that every table of a full file ends at the same moment.
static void append_batch(struct trace_writer *writer, struct batch *batch)
{
    const struct buffer *chunks = &batch->chunks;
    if (!batch->chunk_count)
        return;
    bool fits = has_room(writer, batch->chunk_count, chunks->count);
    struct chunk_header header;
    for (size_t offset = 0; offset < chunks->count; offset += sizeof(header) + header.stored_size) {
        memcpy(&header, chunks->items + offset, sizeof(header));
        fits = fits && append(writer, &header, chunks->items + offset + sizeof(header));
        batch_settle(batch, header.table, fits ? &writer->written : &writer->unwritten);
    }
    measure_disk(writer);
}

static void pack_batch(void *context, unsigned member, size_t item)
{
    batch_pack(((struct trace_writer *)context)->batches.items[item]);
}

void trace_writer_flush(struct trace_writer *writer)
{
    size_t count = writer->full_batches + 1;
    writer->full_batches = writer->pending_size = 0;
    if (count > 1)
        thread_pool_run(writer->pool, count, ITEM_TAKES_MILLISECONDS, pack_batch, writer);
    else
        batch_pack(writer->batches.items[0]);
    for (size_t i = 0; i < count; i++)
        append_batch(writer, writer->batches.items[i]);
    if (writer->flush_observer)
        writer->flush_observer(writer->flush_context);
}

void trace_write(struct trace_writer *writer, enum trace_table table, const void *row)
{
    if (writer->failure) {
        totals_add_row(&writer->unwritten, table, row);
        return;
    }
    struct batch *batch = writer->batches.items[writer->full_batches];
    writer->pending_size += batch_add(batch, table, row);
    bool is_full = batch->size >= writer->batch_size;
    bool is_last = !writer->pool || writer->full_batches + 1 == writer->batches.count;
    // Near a size limit, smaller batches keep the last one from taking most of the trace with it.
    uint64_t room = size_limit(writer) - minimum(writer->size, size_limit(writer));
    if ((is_full && is_last) || writer->pending_size > maximum(room / 2, MIN_BATCH_SIZE))
        trace_writer_flush(writer);
    else
        writer->full_batches += is_full;
}

void trace_write_property(struct trace_writer *writer, const char *name, const char *value)
{
    if (value)
        trace_write(writer, TRACE_PROPERTIES, &(struct trace_property){name, value});
}

void trace_write_number_property(struct trace_writer *writer, const char *name, uint64_t number)
{
    AUTO_FREE char *value = text_format("%llu", (unsigned long long)number);
    trace_write_property(writer, name, value);
}

void trace_write_note(struct trace_writer *writer, const char *format, ...)
{
    AUTO_FREE char *text = text_format_variadic(format);
    trace_write(writer, TRACE_INCIDENTS,
                &(struct trace_incident){0, INCIDENT_NOTE, INCIDENT_NO_CPU, .text = text});
}

void trace_write_damage(struct trace_writer *writer, struct trace_health original)
{
    if (original.damaged_parts || original.damaged_samples)
        trace_write(writer, TRACE_INCIDENTS,
                    &(struct trace_incident){
                        0, INCIDENT_DAMAGE_DROPPED, INCIDENT_NO_CPU, original.damaged_samples,
                        original.damaged_event_blocks ? "an unknown number of events" : ""});
}

// Writes into the room that was set aside for the end of the file.
static void write_closing_chunk(struct trace_writer *writer, uint32_t table,
                                struct column_encoder *rows)
{
    struct chunk_packer *packer = &writer->batches.items[0]->packer;
    struct chunk_header header = chunk_pack(packer, table, rows);
    if (!was_changed(writer))
        append(writer, &header, packer->stored.items);
}

static void write_closing_row(struct trace_writer *writer, uint32_t table, const void *row)
{
    struct column_encoder *rows = &writer->batches.items[0]->tables[table];
    column_encoder_add(rows, row);
    write_closing_chunk(writer, table, rows);
}

void trace_writer_end(struct trace_writer *writer, struct trace_end end)
{
    trace_writer_flush(writer);
    if (writer->failure) {
        end.reason =
            writer->failure == TRACE_SIZE_LIMIT_REACHED ? END_SIZE_LIMIT : END_WRITE_FAILED;
        end.time_ns = writer->written.elapsed_ns;
        end.unwritten_samples = writer->unwritten.samples + writer->unwritten.lost_samples;
        struct trace_incident loss = {end.time_ns, INCIDENT_EVENTS_UNWRITTEN, INCIDENT_NO_CPU,
                                      writer->unwritten.events + writer->unwritten.lost_events};
        if (loss.count)
            write_closing_row(writer, TRACE_INCIDENTS, &loss);
        writer->written.lost_samples += end.unwritten_samples;
        writer->written.lost_events += loss.count;
        writer->is_cut_short = true;
    }
    write_closing_row(writer, TRACE_END, &end);
}

void trace_writer_seal(struct trace_writer *writer)
{
    trace_writer_flush(writer);
    write_closing_chunk(writer, TRACE_INDEX, &writer->index);
    if (writer->fd >= 0)
        cut_back(writer);
}

void trace_writer_correct_totals(const struct trace_writer *writer, struct totals *totals)
{
    if (!writer->is_cut_short)
        return;
    totals->elapsed_ns = writer->written.elapsed_ns;
    totals->samples = writer->written.samples;
    totals->events = writer->written.events;
    totals->lost_samples = writer->written.lost_samples;
    totals->lost_events = writer->written.lost_events;
}

uint64_t trace_writer_room(const struct trace_writer *writer)
{
    return writer->is_cut_short ? minimum(size_limit(writer), writer->refused_size) : UINT64_MAX;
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
