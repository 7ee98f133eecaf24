#include "render/events/row_spool.h"

#include <errno.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "os/file.h"
#include "os/temporary_file.h"

// The file is a series of batches, each after its size. The last batch stays in memory.
#define BATCH_SIZE (256 * KIB)

// A cell is its kind, its column and its value. A null one is left out.
enum cell_kind {
    END_OF_ROW,
    CELL_TEXT,
    CELL_BITS,
};

struct row_spool {
    struct row_cursor rows;
    uint64_t row_count;
    struct cell *cells; // Of the row that was read last.
    int fd, failure;
    uint64_t file_size, read_offset;
    struct buffer unwritten, batch;
    struct cursor unread;
};

struct row_spool *row_spool_create(void)
{
    struct row_spool *spool = allocate(1, sizeof(*spool));
    spool->fd = -1;
    return spool;
}

void row_spool_destroy(struct row_spool *spool)
{
    cleanup_descriptor(&spool->fd);
    vector_deinit(&spool->unwritten);
    vector_deinit(&spool->batch);
    free(spool->cells);
    free(spool);
}

void row_spool_put(struct row_spool *spool, int column, enum column_type type, struct cell cell)
{
    if (!cell.present)
        return;
    vector_push(&spool->unwritten, type == COLUMN_TEXT ? CELL_TEXT : CELL_BITS);
    buffer_append_varint(&spool->unwritten, zigzag((uint64_t)column));
    if (type == COLUMN_TEXT)
        buffer_append_string(&spool->unwritten, cell.text);
    else
        buffer_append_varint(&spool->unwritten, cell.integer);
}

// Returns an errno.
static int write_batch(struct row_spool *spool)
{
    if (spool->fd < 0 && (spool->fd = temporary_file_open()) < 0)
        return errno;
    uint64_t size = spool->unwritten.count;
    spool->file_size += sizeof(size) + size;
    return file_write_all(spool->fd, &size, sizeof(size))
               ?: file_write_all(spool->fd, spool->unwritten.items, size);
}

void row_spool_end_row(struct row_spool *spool)
{
    vector_push(&spool->unwritten, END_OF_ROW);
    spool->row_count++;
    if (spool->unwritten.count < BATCH_SIZE)
        return;
    spool->failure = spool->failure ?: write_batch(spool);
    spool->unwritten.count = 0;
}

bool row_spool_has_failed(const struct row_spool *spool)
{
    return spool->failure;
}

static bool read_batch(struct row_spool *spool)
{
    if (spool->read_offset == spool->file_size) {
        cleanup_descriptor(&spool->fd);
        spool->unread = cursor_over(buffer_bytes(&spool->unwritten));
        return true;
    }
    uint64_t size;
    if (!file_read_at(spool->fd, spool->read_offset, &size, sizeof(size)))
        return false;
    vector_reserve(&spool->batch, size);
    spool->unread = cursor_over((struct bytes){spool->batch.items, size});
    spool->read_offset += sizeof(size) + size;
    return file_read_at(spool->fd, spool->read_offset - size, spool->batch.items, size);
}

static struct cell cell_of_text(enum column_type type, const char *text)
{
    if (type == COLUMN_TEXT)
        return (struct cell){true, .text = text};
    return column_is_real(type) ? (struct cell){true, .real = strtod(text, NULL)}
                                : (struct cell){true, .integer = strtoull(text, NULL, 10)};
}

static enum row_step next_row(struct row_cursor *rows)
{
    struct row_spool *spool = (struct row_spool *)rows;
    if (rows->count == spool->row_count)
        return ROW_END;
    if (spool->failure || (!spool->unread.left && !read_batch(spool))) {
        rows->error = temporary_file_failure(spool->failure ?: EIO);
        return ROW_END;
    }
    memset(spool->cells, 0, rows->column_count * sizeof(*spool->cells));
    struct cursor *unread = &spool->unread;
    for (uint64_t kind; (kind = cursor_varint(unread)) != END_OF_ROW;) {
        uint64_t column = unzigzag(cursor_varint(unread));
        column += (int64_t)column < 0 ? rows->column_count : 0;
        spool->cells[column] = kind == CELL_TEXT
                                   ? cell_of_text(rows->columns[column].type, cursor_string(unread))
                                   : (struct cell){true, .integer = cursor_varint(unread)};
    }
    return ROW_READY;
}

static struct cell cell_of_row(struct row_cursor *rows, size_t column)
{
    return ((struct row_spool *)rows)->cells[column];
}

static void destroy_rows(struct row_cursor *rows)
{
    row_spool_destroy((struct row_spool *)rows);
}

void row_spool_stream(struct row_spool *spool, struct table *table)
{
    spool->cells = allocate(table->columns.count, sizeof(*spool->cells));
    spool->rows = (struct row_cursor){table->columns.items, table->columns.count, next_row,
                                      cell_of_row, destroy_rows};
    table->stream = &spool->rows;
}
