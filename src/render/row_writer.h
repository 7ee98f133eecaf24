// Shared by the formats that write a row as a line: the loop over a cursor, the output buffer, and
// a cache that formats the columns that share a key only once for each value of the key.
#pragma once

#include <stdio.h>

#include "base/numbers.h"
#include "table/row_cursor.h"

#define ALWAYS_INLINE __attribute__((always_inline)) static inline

#define ROW_BATCH_SIZE (64 * KIB)
#define KEPT_SLOT_COUNT 16384

// The bytes that a format may write for a column without reserving room.
#define COLUMN_ROOM 128

// One column, or neighbours with the same key.
struct column_run {
    struct cached_text {
        uint64_t key;
        uint32_t offset, size; // In the writer's `kept`.
    } * slots;                 // By the key's value, modulo their count. NULL without a key.
    const uint64_t *key;
    size_t first, end;
};

// A format embeds this struct as its first member.
struct row_writer {
    struct row_cursor *rows;
    FILE *file;
    struct buffer out, kept;
    size_t row_room; // COLUMN_ROOM for each column, and for the end of the row.
    VECTOR(struct column_run) runs;
};

// Writes a column of the current row at `next` in `writer->out`, with what separates it from the
// last, and returns the end. To append to the buffer instead, it calls the two functions below.
typedef char *column_writer(struct row_writer *writer, size_t column, char *next);

static inline struct buffer *row_writer_buffer(struct row_writer *writer, const char *next)
{
    buffer_end_at(&writer->out, next);
    return &writer->out;
}

static inline char *row_writer_resume(struct row_writer *writer)
{
    return buffer_room(&writer->out, writer->row_room);
}

void row_writer_init(struct row_writer *writer, struct row_cursor *rows, FILE *file);
// Flushes the buffer first.
void row_writer_deinit(struct row_writer *writer);
// Returns false if a write has failed.
bool row_writer_flush(struct row_writer *writer);
char *row_writer_put_run(struct row_writer *writer, const struct column_run *run,
                         column_writer *put, char *next);

// Moves to the next row. Returns false at the end, or if a write has failed.
static inline bool row_writer_next(struct row_writer *writer)
{
    if (writer->out.count >= ROW_BATCH_SIZE && !row_writer_flush(writer))
        return false;
    enum row_step step;
    while ((step = row_cursor_step(writer->rows)) == ROW_PAUSE)
        if (!row_writer_flush(writer))
            return false;
    return step == ROW_READY;
}

// Adds the current row and `ending`, a short literal. This runs tens of millions of times a second,
// so it is inlined with `put`, and keeps the write position in a local variable.
ALWAYS_INLINE void row_writer_put_row(struct row_writer *writer, column_writer *put,
                                      const char *ending)
{
    char *next = row_writer_resume(writer);
    const struct column_run *end = writer->runs.items + writer->runs.count;
    for (const struct column_run *run = writer->runs.items; run < end; run++) {
        if (!run->slots) {
            next = put(writer, run->first, next);
            continue;
        }
        const struct cached_text *words = &run->slots[*run->key % KEPT_SLOT_COUNT];
        size_t size = words->size;
        if (words->key != *run->key || size > COLUMN_ROOM - COPY_STRIDE)
            next = row_writer_put_run(writer, run, put, next);
        else if (size)
            next = copy_padded(next, writer->kept.items + words->offset, size);
    }
    buffer_end_at(&writer->out, mempcpy(next, ending, strlen(ending)));
}
