#include "render/events/sheet.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>

#include "base/memory.h"
#include "base/text.h"
#include "os/file.h"
#include "os/temporary_file.h"

// A sheet has one more row, for the names.
#define MAX_SHEET_EVENTS ((UINT64_C(1) << 20) - 1)
// Fields past these many share one column.
#define MAX_FIELD_COLUMNS 64
// The listing's columns that come after the fields.
#define TRAILING_COLUMNS (LISTED_FIELD - LISTED_OPCODE)
// Above this, a spreadsheet rounds.
#define LARGEST_EXACT_NUMBER 999999999999999.0

// In the file, a row is its size, and then its cells that are not null: a slot and a value. The
// slots are the listing's columns, the other fields, and then each field that has a column.
struct event_sheet {
    struct row_cursor rows;
    struct event_listing *listing;
    FILE *file;
    size_t first_field; // The slot of the first field.
    struct string_pool field_names;
    VECTOR(struct column) slots, columns; // A field's type is the narrowest that holds each value.
    struct id_vector order;               // The slot of each column.
    VECTOR(struct cell) cells;            // By slot.
    struct buffer row, value, others;
};

static void destroy(struct row_cursor *rows)
{
    struct event_sheet *sheet = (struct event_sheet *)rows;
    fclose(sheet->file);
    string_pool_deinit(&sheet->field_names);
    vector_deinit(&sheet->slots);
    vector_deinit(&sheet->columns);
    vector_deinit(&sheet->order);
    vector_deinit(&sheet->cells);
    vector_deinit(&sheet->row);
    vector_deinit(&sheet->value);
    vector_deinit(&sheet->others);
    free(sheet);
}

static void put_cell(struct event_sheet *sheet, size_t slot, struct cell cell)
{
    if (!cell.present)
        return;
    buffer_append_varint(&sheet->row, slot);
    if (slot < sheet->first_field && sheet->slots.items[slot].type != COLUMN_TEXT) {
        buffer_append_varint(&sheet->row, cell.integer);
        return;
    }
    buffer_append(&sheet->row, cell.text, cell_bytes(cell).size);
    vector_push(&sheet->row, '\0');
}

static size_t slot_of(struct event_sheet *sheet, const char *field)
{
    size_t slot = sheet->first_field + string_pool_id(&sheet->field_names, field) - 1;
    if (slot == sheet->slots.count)
        vector_push(&sheet->slots, {field_column_name(*vector_last(&sheet->field_names.texts),
                                                      &sheet->field_names.arena),
                                    COLUMN_ID});
    return slot;
}

static enum column_type type_for(const struct event_field *field, uint64_t number)
{
    double value = event_real(field->kind, number);
    if (field_is_variable(field) || field->kind == FIELD_HEX || field->kind == FIELD_BOOLEAN ||
        isnan(value) || fabs(value) > LARGEST_EXACT_NUMBER)
        return COLUMN_TEXT;
    return field->kind <= FIELD_SIGNED && value >= 0 ? COLUMN_ID : COLUMN_NUMBER;
}

static void put_field(struct event_sheet *sheet, size_t slot, const struct event_field *field,
                      struct event_value value)
{
    enum column_type type = type_for(field, value.number);
    if (sheet->slots.items[slot].type != COLUMN_TEXT && type != COLUMN_ID)
        sheet->slots.items[slot].type = type;
    sheet->value.count = 0;
    append_bare_value(&sheet->value, field, value);
    put_cell(sheet, slot, text_cell(buffer_text(&sheet->value)));
}

static void put_fields(struct event_sheet *sheet)
{
    struct event_listing *listing = sheet->listing;
    const struct stream_event *event = listing->event;
    bool takes_all = !listing->options->fields.count;
    sheet->others.count = 0;
    for (const struct listed_field *listed = field_lister_list(&listing->fields, event);
         listed->key.data; listed++) {
        if (listed->index == FIELD_OF_DURATION && listing->duration_ns)
            put_field(sheet, slot_of(sheet, DURATION_FIELD), &duration_field,
                      event_number(*listing->duration_ns));
        if (listed->index < 0)
            continue;
        const struct event_field *field = &event->type->fields[listed->index];
        size_t slot = slot_of(sheet, field->name);
        if (takes_all && (slot >= sheet->first_field + MAX_FIELD_COLUMNS ||
                          event_type_find_field(event->type, field->name) != listed->index)) {
            buffer_printf(&sheet->others, "%s%s=", sheet->others.count ? " " : "", field->name);
            append_value(&sheet->others, VALUE_TEXT, field, event->values[listed->index]);
        } else {
            put_field(sheet, slot, field, event->values[listed->index]);
        }
    }
    put_cell(sheet, sheet->first_field - 1,
             cell_if(sheet->others.count, text_cell(buffer_text(&sheet->others))));
}

static struct error *write_rows(struct event_sheet *sheet)
{
    struct row_cursor *source = &sheet->listing->rows;
    while (!ferror_unlocked(sheet->file) && row_cursor_next(source)) {
        if (source->count > MAX_SHEET_EVENTS)
            return error_failure(
                "there are more events than the %s that a sheet holds; choose some "
                "with --from, --to, --event or --top, or use --format csv",
                format_count(MAX_SHEET_EVENTS).text);
        sheet->row.count = 0;
        for (size_t i = 0; i < source->column_count; i++)
            put_cell(sheet, i, row_cursor_cell(source, i));
        put_fields(sheet);
        fwrite_unlocked(&sheet->row.count, sizeof(sheet->row.count), 1, sheet->file);
        fwrite_unlocked(sheet->row.items, 1, sheet->row.count, sheet->file);
    }
    if (ferror(sheet->file) || fseek(sheet->file, 0, SEEK_SET) != 0)
        return temporary_file_failure(errno);
    return take_pointer(source->error);
}

static enum row_step next(struct row_cursor *rows)
{
    struct event_sheet *sheet = (struct event_sheet *)rows;
    size_t size;
    if (rows->count == sheet->listing->rows.count)
        return ROW_END;
    if (!fread_unlocked(&size, sizeof(size), 1, sheet->file) ||
        !fread_unlocked(vector_slot(&sheet->row, size) - size, size, 1, sheet->file)) {
        rows->error = temporary_file_failure(EIO);
        return ROW_END;
    }
    sheet->cells.count = 0;
    vector_slot(&sheet->cells, sheet->slots.count);
    for (struct cursor row = cursor_over((struct bytes){sheet->row.items, size}); row.left;) {
        size_t slot = (size_t)cursor_varint(&row);
        enum column_type type = sheet->slots.items[slot].type;
        sheet->cells.items[slot] = type == COLUMN_TEXT         ? text_cell(cursor_string(&row))
                                   : slot < sheet->first_field ? unsigned_cell(cursor_varint(&row))
                                   : type == COLUMN_ID
                                       ? unsigned_cell(strtoull(cursor_string(&row), NULL, 10))
                                       : real_cell(strtod(cursor_string(&row), NULL));
    }
    return ROW_READY;
}

static struct cell cell(struct row_cursor *rows, size_t column)
{
    struct event_sheet *sheet = (struct event_sheet *)rows;
    return sheet->cells.items[sheet->order.items[column]];
}

static void add_columns(struct event_sheet *sheet, size_t slot, size_t end)
{
    for (; slot < end; slot++) {
        vector_push(&sheet->order, (unsigned)slot);
        vector_push(&sheet->columns, sheet->slots.items[slot]);
    }
    sheet->rows.columns = sheet->columns.items;
    sheet->rows.column_count = sheet->columns.count;
}

struct error *event_sheet_create(struct event_listing *listing, struct row_cursor **ret)
{
    AUTO_CLOSE int fd = temporary_file_open();
    FILE *file = fd < 0 ? NULL : fdopen(fd, "w+");
    if (!file)
        return temporary_file_failure(errno);
    take_descriptor(&fd);
    size_t others = listing->columns.count;
    struct event_sheet *sheet = allocate(1, sizeof(*sheet));
    *sheet = (struct event_sheet){{.next = next, cell, destroy}, listing, file, others + 1};
    CLEANUP(row_cursor_destroyp) struct row_cursor *rows = &sheet->rows;
    vector_for_each (column, &listing->columns)
        vector_push(&sheet->slots, *column);
    vector_push(&sheet->slots, {"other fields", COLUMN_TEXT});
    vector_for_each (name, &listing->options->fields)
        slot_of(sheet, *name);
    TRY(write_rows(sheet));

    size_t fields = listing->options->fields.count ?: MAX_FIELD_COLUMNS;
    add_columns(sheet, 0, others - TRAILING_COLUMNS);
    add_columns(sheet, sheet->first_field,
                minimum(sheet->slots.count, sheet->first_field + fields));
    add_columns(sheet, others, others + 1);
    add_columns(sheet, others - TRAILING_COLUMNS, others);
    *ret = take_pointer(rows);
    return NULL;
}
