#include "viewer/packed_answer.h"

#include <inttypes.h>
#include <math.h>

#include "base/digits.h"
#include "base/numbers.h"

#define LARGEST_EXACT_INTEGER (INT64_C(1) << 53)

void answer_packer_deinit(struct answer_packer *packer)
{
    vector_deinit(&packer->packed);
    string_pool_deinit(&packer->texts);
    vector_deinit(&packer->cells);
    vector_deinit(&packer->text);
}

static void put_number(struct answer_packer *packer, double number)
{
    vector_push(&packer->packed, number);
}

static void put_text(struct answer_packer *packer, const char *text)
{
    put_number(packer, text ? (double)(uintptr_t)string_pool_intern(&packer->texts, text) : NAN);
}

static void put_texts(struct answer_packer *packer, const struct text_vector *texts)
{
    put_number(packer, (double)texts->count);
    vector_for_each (text, texts)
        put_text(packer, *text);
}

static bool needs_text(struct cell cell)
{
    if (column_is_real(cell.type))
        return isnan(cell.real);
    int64_t value = (int64_t)cell.integer;
    return column_is_string(cell.type) || cell.type == COLUMN_ADDRESS ||
           value > LARGEST_EXACT_INTEGER ||
           value < (cell.type == COLUMN_INTEGER ? -LARGEST_EXACT_INTEGER : 0);
}

static const char *spell(struct answer_packer *packer, struct cell cell)
{
    struct buffer *text = &packer->text;
    text->count = 0;
    if (column_is_string(cell.type)) {
        struct bytes bytes = cell_bytes(cell);
        for (size_t i = 0; cell.type == COLUMN_BYTES && i < bytes.size; i++)
            buffer_printf(text, "%02x", bytes.data[i]);
        buffer_append(text, bytes.data, cell.type == COLUMN_BYTES ? 0 : bytes.size);
    } else if (column_is_real(cell.type)) {
        char digits[NUMBER_ROOM];
        buffer_append(text, digits, (size_t)(write_double(digits, cell.real) - digits));
    } else if (cell.type == COLUMN_BOOLEAN) {
        buffer_append_text(text, cell.integer ? "true" : "false");
    } else {
        buffer_printf(text,
                      cell.type == COLUMN_ADDRESS   ? "0x%" PRIx64
                      : cell.type == COLUMN_INTEGER ? "%" PRId64
                                                    : "%" PRIu64,
                      cell.integer);
    }
    return string_pool_intern(&packer->texts, buffer_text(text));
}

// A cursor's text is valid only during its row, so it is interned at once.
static void read_cells(struct answer_packer *packer, struct row_cursor *rows)
{
    packer->cells.count = 0;
    while (row_cursor_next(rows)) {
        for (size_t i = 0; i < rows->column_count; i++) {
            struct cell cell = row_cursor_cell(rows, i);
            cell.type = (uint8_t)cell_type(&rows->columns[i], cell);
            if (cell.present && column_is_string(cell.type))
                cell = text_cell(spell(packer, cell));
            vector_push(&packer->cells, cell);
        }
    }
}

static void put_column(struct answer_packer *packer, const struct row_cursor *rows, size_t index)
{
    const struct column *column = &rows->columns[index];
    const struct cell *cells = packer->cells.items;
    bool is_text = column_is_string(column->type), has_number = false, has_boolean = false;
    for (size_t i = index; i < packer->cells.count; i += rows->column_count) {
        is_text |= cells[i].present && needs_text(cells[i]);
        has_boolean |= cells[i].present && cells[i].type == COLUMN_BOOLEAN;
        has_number |= cells[i].present && cells[i].type != COLUMN_BOOLEAN;
    }
    is_text |= has_boolean && has_number;
    put_text(packer, column->name);
    put_number(packer, is_text ? PACKED_TEXT : has_boolean ? PACKED_BOOLEAN : PACKED_NUMBER);
    put_number(packer, column->flags);
    for (size_t i = index; i < packer->cells.count; i += rows->column_count) {
        struct cell cell = cells[i];
        if (!cell.present || !is_text)
            put_number(packer, cell.present ? cell_as_real(cell) : NAN);
        else
            put_number(packer, (double)(uintptr_t)(cell.type == COLUMN_TEXT ? cell.text
                                                                            : spell(packer, cell)));
    }
}

static void put_table(struct answer_packer *packer, const struct table *table)
{
    struct table_cursor room;
    struct row_cursor *rows = table_rows(table, &room);
    read_cells(packer, rows);
    put_text(packer, table->name);
    put_number(packer, (double)table->omitted_rows);
    put_number(packer, (double)rows->count);
    put_number(packer, (double)rows->column_count);
    for (size_t i = 0; i < rows->column_count; i++)
        put_column(packer, rows, i);
}

const double *pack_answer(struct answer_packer *packer, const struct answer *answer,
                          const struct error *err)
{
    answer = err ? &(const struct answer){0} : answer;
    packer->packed.count = 0;
    put_number(packer, 0);
    put_text(packer, err ? err->message : NULL);
    put_texts(packer, &answer->headlines);
    put_texts(packer, &answer->warnings);
    put_number(packer, (double)answer->tables.count);
    vector_for_each (table, &answer->tables)
        put_table(packer, *table);
    packer->packed.items[0] = (double)packer->packed.count;
    return packer->packed.items;
}
