#include "render/row_writer.h"

#include "base/memory.h"

// Past this size the cache is cleared, so that memory stays flat.
#define MAX_KEPT_SIZE (4 * MIB)

static void forget_words(struct row_writer *writer)
{
    writer->kept.count = 0;
    vector_for_each (run, &writer->runs) {
        if (!run->key)
            continue;
        free(run->slots);
        run->slots = allocate(KEPT_SLOT_COUNT, sizeof(*run->slots));
        run->slots[0].key = 1; // So that the key 0 finds nothing.
    }
}

void row_writer_init(struct row_writer *writer, struct row_cursor *rows, FILE *file)
{
    *writer = (struct row_writer){rows, file, .row_room = (rows->column_count + 1) * COLUMN_ROOM};
    vector_reserve(&writer->runs, rows->column_count);
    for (size_t i = 0; i < rows->column_count; i++) {
        unsigned key = rows->columns[i].key;
        if (key && i && key == rows->columns[i - 1].key)
            vector_last(&writer->runs)->end++;
        else
            vector_push(&writer->runs, {NULL, key ? &rows->keys[key] : NULL, i, i + 1});
    }
    forget_words(writer);
}

void row_writer_deinit(struct row_writer *writer)
{
    row_writer_flush(writer);
    vector_for_each (run, &writer->runs)
        free(run->slots);
    vector_deinit(&writer->runs);
    vector_deinit(&writer->out);
    vector_deinit(&writer->kept);
}

bool row_writer_flush(struct row_writer *writer)
{
    if (writer->out.count)
        fwrite(writer->out.items, 1, writer->out.count, writer->file);
    writer->out.count = 0;
    return fflush(writer->file) == 0 && !ferror(writer->file);
}

char *row_writer_put_run(struct row_writer *writer, const struct column_run *run,
                         column_writer *put, char *next)
{
    struct buffer *out = row_writer_buffer(writer, next);
    uint64_t key = *run->key;
    struct cached_text words = run->slots[key % KEPT_SLOT_COUNT];
    if (words.key == key) {
        buffer_append(out, writer->kept.items + words.offset, words.size);
        return row_writer_resume(writer);
    }
    size_t start = out->count;
    for (size_t column = run->first; column < run->end; column++)
        next = put(writer, column, next);
    size_t size = row_writer_buffer(writer, next)->count - start;
    if (key && size <= MAX_KEPT_SIZE) {
        if (writer->kept.count > MAX_KEPT_SIZE)
            forget_words(writer);
        run->slots[key % KEPT_SLOT_COUNT] =
            (struct cached_text){key, (uint32_t)writer->kept.count, (uint32_t)size};
        buffer_room(&writer->kept, size + COPY_STRIDE);
        buffer_append(&writer->kept, out->items + start, size);
    }
    return row_writer_resume(writer);
}
