// What the formats that write a row as a line have in common: the loop over a cursor, the buffer
// before the file, and putting the columns that share a key into words once for each of its values.
#pragma once

#include <stdio.h>

#include "base/numbers.h"
#include "table/row_cursor.h"

#define ROW_BATCH_SIZE (128 * KIB)
#define KEPT_SLOT_COUNT 16384

// One column, or neighbours with the same key.
struct column_run {
    size_t first, end;
    unsigned key;
    struct kept_words {
        uint64_t key;
        uint32_t offset, size; // In the writer's `kept`.
    } * slots;                 // By the key's value, modulo their count.
};

// A format embeds it as its first member.
struct row_writer {
    struct row_cursor *rows;
    FILE *file;
    struct buffer out, kept;
    VECTOR(struct column_run) runs;
};

// Appends a column of the current row to `writer->out`, with what separates it from the last.
typedef void column_writer(struct row_writer *writer, size_t column);

void row_writer_init(struct row_writer *writer, struct row_cursor *rows, FILE *file);
// Writes what is left.
void row_writer_deinit(struct row_writer *writer);
// False if the file takes no more.
bool row_writer_flush(struct row_writer *writer);
void row_writer_put_anew(struct row_writer *writer, const struct column_run *run,
                         column_writer *put);

// Moves to the next row. False at the end, or if the file takes no more.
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

// Inlined with `put`, as it runs tens of millions of times a second.
__attribute__((always_inline)) static inline void row_writer_put_row(struct row_writer *writer,
                                                                     column_writer *put)
{
    const struct column_run *end = writer->runs.items + writer->runs.count;
    for (const struct column_run *run = writer->runs.items; run < end; run++) {
        if (!run->key) {
            put(writer, run->first);
            continue;
        }
        uint64_t key = writer->rows->keys[run->key];
        const struct kept_words *words = &run->slots[key % KEPT_SLOT_COUNT];
        if (key && words->key == key)
            buffer_append_padded(&writer->out, writer->kept.items + words->offset, words->size);
        else
            row_writer_put_anew(writer, run, put);
    }
}
