#include "render/page/columns.h"

#include <assert.h>
#include <inttypes.h>
#include <libdeflate.h>

#include "base/memory.h"

#define COMPRESSION_LEVEL 6
// Differences of smaller numbers are exact in the viewer's arithmetic.
#define DIFFERENCE_LIMIT (UINT64_C(1) << 52)

enum block_coding {
    CODING_VALUES = 0,
    CODING_DIFFERENCES = 1,
};

void page_data_deinit(struct page_data *data)
{
    vector_for_each (table, &data->tables) {
        vector_for_each (column, &(*table)->columns) {
            vector_deinit(&column->pending);
            vector_deinit(&column->blocks);
        }
        vector_deinit(&(*table)->columns);
    }
    vector_deinit(&data->tables);
    string_pool_deinit(&data->texts);
    vector_deinit(&data->text_blocks);
    vector_deinit(&data->blocks);
    libdeflate_free_compressor(data->compressor);
    vector_deinit(&data->plain);
    vector_deinit(&data->packed);
    arena_deinit(&data->arena);
}

struct page_table *page_data_add_table(struct page_data *data, const char *name,
                                       const char *columns)
{
    struct page_table *table = arena_allocate(&data->arena, sizeof(*table));
    *table = (struct page_table){data, arena_copy_text(&data->arena, name)};
    char *rest = arena_copy_text(&data->arena, columns);
    for (const char *column; (column = strsep(&rest, " "));)
        vector_push(&table->columns, {column});
    vector_push(&data->tables, table);
    return table;
}

uint32_t page_data_text(struct page_data *data, const char *text)
{
    return text ? string_pool_id(&data->texts, text) : 0;
}

// Makes a block of `data->plain`, and returns its number.
static unsigned add_block(struct page_data *data)
{
    data->compressor = data->compressor ?: libdeflate_alloc_compressor(COMPRESSION_LEVEL);
    if (!data->compressor)
        out_of_memory(0);
    size_t bound = libdeflate_deflate_compress_bound(data->compressor, data->plain.count);
    vector_reserve(&data->packed, bound);
    size_t size = libdeflate_deflate_compress(data->compressor, data->plain.items,
                                              data->plain.count, data->packed.items, bound);
    vector_push(&data->blocks, {arena_copy(&data->arena, data->packed.items, size), size});
    data->packed_size += size;
    data->plain.count = 0;
    return (unsigned)data->blocks.count;
}

static unsigned bit_length(uint64_t value)
{
    return 64 - (unsigned)__builtin_clzll(value | 1);
}

// Differences suit values that rise. They hide repeats from the compressor, so they must save much.
static enum block_coding choose_coding(const struct page_column *column, uint64_t highest)
{
    uint64_t value_bits = 0, difference_bits = 0, previous = 0;
    vector_for_each (value, &column->pending) {
        value_bits += bit_length(*value);
        difference_bits += bit_length(zigzag(*value - previous));
        previous = *value;
    }
    return highest < DIFFERENCE_LIMIT && 5 * difference_bits < 4 * value_bits ? CODING_DIFFERENCES
                                                                              : CODING_VALUES;
}

static void pack_column(struct page_data *data, struct page_column *column)
{
    uint64_t highest = 0, previous = 0;
    vector_for_each (value, &column->pending)
        highest = maximum(highest, *value);
    if (highest) {
        enum block_coding coding = choose_coding(column, highest);
        vector_push(&data->plain, (uint8_t)coding);
        vector_for_each (value, &column->pending) {
            buffer_append_varint(&data->plain,
                                 coding == CODING_VALUES ? *value : zigzag(*value - previous));
            previous = *value;
        }
    }
    vector_push(&column->blocks, highest ? add_block(data) : 0);
    column->highest = maximum(column->highest, highest);
    column->pending.count = 0;
}

void page_put_values(struct page_table *table, const uint64_t *values, size_t count)
{
    assert(count == table->columns.count);
    bool is_full = ++table->rows % PAGE_BLOCK_ROWS == 0;
    for (size_t i = 0; i < count; i++) {
        vector_push(&table->columns.items[i].pending, values[i]);
        if (is_full)
            pack_column(table->data, &table->columns.items[i]);
    }
}

void page_data_finish(struct page_data *data)
{
    vector_for_each (table, &data->tables)
        vector_for_each (column, &(*table)->columns)
            if (column->pending.count)
                pack_column(data, column);
    const struct text_vector *texts = &data->texts.texts;
    for (size_t id = 0; id <= texts->count; id++) {
        buffer_append_string(&data->plain, id ? texts->items[id - 1] : "");
        if (id == texts->count || (id + 1) % PAGE_BLOCK_ROWS == 0)
            vector_push(&data->text_blocks, add_block(data));
    }
}

static void describe_blocks(const struct id_vector *blocks, struct buffer *out)
{
    vector_push(out, '[');
    for (size_t i = 0; i < blocks->count; i++)
        buffer_printf(out, "%s%u", i ? "," : "", blocks->items[i]);
    vector_push(out, ']');
}

// Tables and columns have names of our own choosing, which need no escaping.
void page_data_describe(const struct page_data *data, struct buffer *out)
{
    buffer_printf(out, "{\"blockRows\":%d,\"texts\":", PAGE_BLOCK_ROWS);
    describe_blocks(&data->text_blocks, out);
    buffer_append_text(out, ",\"tables\":{");
    for (size_t i = 0; i < data->tables.count; i++) {
        const struct page_table *table = data->tables.items[i];
        buffer_printf(out, "%s\n\"%s\":{\"rows\":%" PRIu64 ",\"columns\":{", i ? "," : "",
                      table->name, table->rows);
        vector_for_each (column, &table->columns) {
            buffer_printf(out, "%s\"%s\":[%" PRIu64 ",", column == table->columns.items ? "" : ",",
                          column->name, column->highest);
            describe_blocks(&column->blocks, out);
            vector_push(out, ']');
        }
        buffer_append_text(out, "}}");
    }
    buffer_append_text(out, "}}");
}
