// A block is its size and its rows; a size of 0 ends a run. A row is the size of its key plus 1, or
// 0 to repeat the previous key; the key; the size of its values; and the values.
#include "sql/row_file.h"

#include <errno.h>

#include "base/numbers.h"
#include "os/file.h"
#include "os/temporary_file.h"

#define MAX_UNWRITTEN MIB
#define READ_AHEAD (2 * KIB)

void row_file_deinit(struct row_file *file)
{
    if (file->written)
        cleanup_descriptor(&file->fd);
    vector_deinit(&file->unwritten);
    vector_deinit(&file->block);
    *file = (struct row_file){0};
}

static void write_out(struct row_file *file)
{
    if (!file->written && (file->fd = temporary_file_open()) < 0)
        file->failure = errno;
    file->failure =
        file->failure ?: file_write_all(file->fd, file->unwritten.items, file->unwritten.count);
    file->written += file->unwritten.count;
    file->unwritten.count = 0;
}

static void end_block(struct row_file *file)
{
    uint32_t size = (uint32_t)file->block.count;
    buffer_append(&file->unwritten, &size, sizeof(size));
    // A reader takes a block along with the size after it, so the two are never parted.
    if (file->unwritten.count > MAX_UNWRITTEN)
        write_out(file);
    buffer_append(&file->unwritten, file->block.items, size);
    file->block.count = 0;
}

void row_file_add(struct row_file *file, const struct keyed_row *row, size_t block_size)
{
    struct buffer *block = &file->block;
    bool repeats = row->has_same_key && block->count;
    buffer_append_varint(block, repeats ? 0 : row->key.size + 1);
    if (!repeats)
        buffer_append(block, row->key.data, row->key.size);
    buffer_append_varint(block, row->values.size);
    buffer_append(block, row->values.data, row->values.size);
    if (block->count >= block_size)
        end_block(file);
}

void row_file_end_run(struct row_file *file)
{
    if (file->block.count)
        end_block(file);
    end_block(file);
}

struct error *row_file_check(const struct row_file *file)
{
    return file->failure ? temporary_file_failure(file->failure) : NULL;
}

void row_reader_deinit(struct row_reader *reader)
{
    vector_deinit(&reader->window);
}

// NULL once the file has failed.
static const uint8_t *bytes_at(struct row_reader *reader, uint64_t offset, size_t size)
{
    struct row_file *file = reader->file;
    struct buffer *window = &reader->window;
    if (file->failure)
        return NULL;
    if (offset >= file->written)
        return file->unwritten.items + (offset - file->written);
    if (offset < reader->window_offset || offset + size > reader->window_offset + window->count) {
        // One search after another often ends in the same small block, or the next.
        uint64_t wanted = minimum(size + READ_AHEAD, file->written - offset);
        vector_reserve(window, wanted);
        window->count = (size_t)wanted;
        reader->window_offset = offset;
        if (!file_read_at(file->fd, offset, window->items, window->count))
            file->failure = EIO;
    }
    return file->failure ? NULL : window->items + (offset - reader->window_offset);
}

// Reads the next block, and the size of the one after it.
static void read_block(struct row_reader *reader)
{
    size_t size = reader->next_size;
    const uint8_t *data = bytes_at(reader, reader->next_offset, size + sizeof(reader->next_size));
    reader->rest = cursor_over((struct bytes){data, data ? size : 0});
    reader->next_offset += size + sizeof(reader->next_size);
    reader->next_size = 0;
    if (data)
        memcpy(&reader->next_size, data + size, sizeof(reader->next_size));
}

void row_reader_seek(struct row_reader *reader, struct row_file *file, uint64_t offset)
{
    if (reader->file != file)
        reader->window.count = 0;
    reader->file = file;
    reader->next_offset = offset;
    reader->next_size = 0;
    read_block(reader);
}

bool row_reader_next(struct row_reader *reader)
{
    if (!reader->rest.left && reader->next_size)
        read_block(reader);
    if (!reader->rest.left)
        return false;
    uint64_t key_size = cursor_varint(&reader->rest);
    reader->row.has_same_key = !key_size;
    if (key_size)
        reader->row.key = cursor_bytes(&reader->rest, key_size - 1);
    reader->row.values = cursor_bytes(&reader->rest, cursor_varint(&reader->rest));
    return true;
}
