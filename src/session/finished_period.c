#include "session/finished_period.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "os/file.h"
#include "session/details.h"
#include "trace/schema.h"
#include "trace_file/input_file.h"
#include "trace_file/output_file.h"

// Returns -1 unless the file at `pinned` is the period's.
static int open_period(const struct pinned_path *pinned, const struct written_period *period)
{
    AUTO_CLOSE int fd = file_open_regular(AT_FDCWD, pinned->path, O_NOFOLLOW);
    struct stat status;
    bool is_same = fd >= 0 && fstat(fd, &status) == 0 && status.st_ino == period->inode &&
                   (uint64_t)status.st_size == period->size;
    return is_same ? take_descriptor(&fd) : -1;
}

static bool is_in_place(const struct pinned_path *pinned, const struct written_period *period)
{
    AUTO_CLOSE int fd = open_period(pinned, period);
    return fd >= 0;
}

struct repacking {
    struct trace_writer *writer;
    uint32_t table;
};

static bool repack_row(void *context, const union trace_row *row)
{
    const struct repacking *repacking = context;
    if (repacking->table == TRACE_END)
        trace_writer_end(repacking->writer, row->end);
    else
        trace_write(repacking->writer, repacking->table, row);
    return true;
}

// Merges small chunks. At a low rate, each flush's chunk headers are larger than its rows.
static struct error *repack(int fd, const char *path, struct trace_writer *writer)
{
    CLEANUP(trace_reader_destroyp) struct trace_reader *reader = NULL;
    TRY(trace_reader_create(fd, path, &reader));
    for (struct trace_chunk chunk; trace_reader_next_chunk(reader, &chunk);)
        if (trace_schema(chunk.header.table) && chunk.header.table != TRACE_INDEX)
            trace_reader_decode(reader, &chunk, repack_row,
                                &(struct repacking){writer, chunk.header.table});
    trace_write_damage(writer, trace_reader_health(reader));
    trace_writer_flush(writer);
    return NULL;
}

struct error *finish_period(const struct recorder *recorder, const struct written_period *period,
                            bool with_details, uint64_t *ret_size)
{
    CLEANUP(pinned_path_deinit) struct pinned_path pinned = {0};
    AUTO_CLOSE int fd = pinned_path_init(&pinned, period->path) ? -1 : open_period(&pinned, period);
    if (fd < 0)
        return NULL;
    CLEANUP(output_file_deinit) struct output_file file = OUTPUT_FILE_NONE;
    CLEANUP(trace_writer_destroyp) struct trace_writer *writer = NULL;
    TRY(output_file_init_beside(&file, period->path));
    TRY(trace_writer_create(file.fd, 0, &writer));
    TRY(repack(fd, period->path, writer));
    if (with_details)
        add_details(recorder, &period->module_keys, file.fd, writer);
    trace_writer_seal(writer);
    // Without the sync, a crash could leave an empty file in the place of a whole one.
    int failure = trace_writer_failure(writer) ?: fdatasync(file.fd) < 0 ? errno : 0;
    if (failure)
        return error_system(failure, "cannot write its finished copy");
    bool is_replaced = false;
    if (is_in_place(&pinned, period))
        TRY(output_replace(&file, (struct output_limit){0}, &is_replaced));
    *ret_size = is_replaced ? trace_writer_size(writer) : *ret_size;
    return NULL;
}

void remove_period(const struct written_period *period)
{
    CLEANUP(pinned_path_deinit) struct pinned_path pinned = {0};
    if (!pinned_path_init(&pinned, period->path) && is_in_place(&pinned, period))
        unlink(pinned.path);
}
