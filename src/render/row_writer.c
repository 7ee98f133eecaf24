#include "render/row_writer.h"

#include "base/memory.h"

// Past this, all that was kept is forgotten, so that memory stays flat.
#define MAX_KEPT_SIZE (4 * MIB)

void row_writer_init(struct row_writer *writer, struct row_cursor *rows, FILE *file)
{
    *writer = (struct row_writer){rows, file};
    vector_reserve(&writer->runs, rows->column_count);
    for (size_t i = 0; i < rows->column_count; i++) {
        unsigned key = rows->columns[i].key;
        if (key && i && key == rows->columns[i - 1].key)
            vector_last(&writer->runs)->end++;
        else
            vector_push(
                &writer->runs,
                {i, i + 1, key, key ? allocate(KEPT_SLOT_COUNT, sizeof(struct kept_words)) : NULL});
    }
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

void row_writer_put_anew(struct row_writer *writer, const struct column_run *run,
                         column_writer *put)
{
    size_t start = writer->out.count;
    for (size_t column = run->first; column < run->end; column++)
        put(writer, column);
    uint64_t key = writer->rows->keys[run->key];
    size_t size = writer->out.count - start;
    if (!key || size > MAX_KEPT_SIZE)
        return;
    if (writer->kept.count > MAX_KEPT_SIZE) {
        writer->kept.count = 0;
        vector_for_each (each, &writer->runs)
            if (each->key)
                memset(each->slots, 0, KEPT_SLOT_COUNT * sizeof(*each->slots));
    }
    run->slots[key % KEPT_SLOT_COUNT] =
        (struct kept_words){key, (uint32_t)writer->kept.count, (uint32_t)size};
    buffer_room(&writer->kept, size + COPY_STRIDE);
    if (size)
        buffer_append(&writer->kept, writer->out.items + start, size);
}
