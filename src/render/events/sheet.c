#include "render/events/sheet.h"

#include <math.h>

#include "analysis/events/tally.h"
#include "analysis/events/values.h"
#include "base/text.h"
#include "render/events/words.h"

// Fields past these many share one column.
#define MAX_FIELD_COLUMNS 64
#define OTHER_FIELDS "other fields"
// Above this, a spreadsheet rounds.
#define LARGEST_EXACT_NUMBER 999999999999999.0

// Those after the fields, counted from the right.
enum trailing_column {
    OTHER_FIELDS_COLUMN = -4,
    OPCODE_COLUMN,
    DURATION_COLUMN,
    STACK_COLUMN,
};

void event_sheet_deinit(struct event_sheet *sheet)
{
    vector_deinit(&sheet->leading.columns);
    vector_deinit(&sheet->leading.cells);
    row_spool_destroyp(&sheet->spool);
    vector_deinit(&sheet->fields);
    string_pool_deinit(&sheet->field_names);
    vector_deinit(&sheet->scratch);
}

static void put_text(struct event_sheet *sheet, int column, const char *text)
{
    row_spool_put(sheet->spool, column, COLUMN_TEXT, (struct cell){text != NULL, .text = text});
}

// The index of a field's column.
static uint32_t column_of(struct event_sheet *sheet, const char *name)
{
    uint32_t index = string_pool_id(&sheet->field_names, name) - 1;
    if (index == sheet->fields.count)
        vector_push(&sheet->fields, {name, COLUMN_ID});
    return index;
}

static enum column_type type_for(const struct event_field *field, uint64_t number)
{
    double value = event_real(field->kind, number);
    if (field_is_variable(field) || field->kind == FIELD_HEX || field->kind == FIELD_BOOLEAN ||
        isnan(value) || fabs(value) > LARGEST_EXACT_NUMBER)
        return COLUMN_TEXT;
    return field->kind <= FIELD_SIGNED && value >= 0 ? COLUMN_ID : COLUMN_NUMBER;
}

static void add_fields(struct event_sheet *sheet, const struct stream_event *event)
{
    AUTO_VECTOR struct buffer others = {0};
    size_t wanted = sheet->options->fields.count;
    for (unsigned i = 0; i < event->type->field_count; i++) {
        const struct event_field *field = &event->type->fields[i];
        uint32_t index = column_of(sheet, field->name);
        if (wanted && index >= wanted)
            continue;
        if (!wanted && (index >= MAX_FIELD_COLUMNS ||
                        event_type_find_field(event->type, field->name) != (int)i)) {
            buffer_printf(&others, "%s%s=", others.count ? " " : "", field->name);
            append_value(&others, VALUE_TEXT, field, event->values[i]);
            continue;
        }
        enum column_type type = type_for(field, event->values[i].number);
        struct sheet_field *column = &sheet->fields.items[index];
        if (column->type != COLUMN_TEXT && type != COLUMN_ID)
            column->type = type;
        sheet->scratch.count = 0;
        append_bare_value(&sheet->scratch, field, event->values[i]);
        put_text(sheet, (int)(sheet->leading.columns.count + index), buffer_text(&sheet->scratch));
    }
    put_text(sheet, OTHER_FIELDS_COLUMN, others.count ? buffer_text(&others) : NULL);
}

static void add_leading_columns(struct table *table, bool with_details)
{
    table_add_column(table, "time_ns", COLUMN_COUNT, 0);
    table_add_column(table, "cpu", COLUMN_ID, 0);
    table_add_column(table, "pid", COLUMN_ID, 0);
    table_add_column(table, "tid", COLUMN_ID, 0);
    if (with_details) {
        table_add_column(table, "process", COLUMN_TEXT, 0);
        table_add_column(table, "thread", COLUMN_TEXT, 0);
    }
    table_add_column(table, "provider", COLUMN_TEXT, 0);
    table_add_column(table, "event", COLUMN_TEXT, 0);
    if (with_details) {
        table_add_column(table, "level", COLUMN_ID, 0);
        table_add_column(table, "keywords", COLUMN_ADDRESS, 0);
    }
}

static void begin(struct event_sheet *sheet)
{
    if (sheet->spool)
        return;
    sheet->spool = row_spool_create();
    add_leading_columns(&sheet->leading, sheet->options->with_details);
    vector_for_each (name, &sheet->options->fields)
        column_of(sheet, *name);
}

bool event_sheet_add(struct event_sheet *sheet, const struct event_entry *entry)
{
    const struct stream_event *event = entry->event;
    const struct thread_names *thread = entry->thread;
    struct table *leading = &sheet->leading;
    begin(sheet);
    leading->cells.count = 0;
    table_put_integer(leading, event->context.time_ns);
    table_put_integer_if(leading, event->context.cpu != EVENT_NO_CPU, event->context.cpu);
    table_put_integer_if(leading, thread->is_known, thread->pid);
    table_put_integer_if(leading, thread->is_known, thread->tid);
    if (sheet->options->with_details) {
        table_put_text(leading, thread->process);
        table_put_text(leading, thread->thread);
    }
    table_put_text(leading, event->type->provider);
    table_put_text(leading, event->type->name);
    if (sheet->options->with_details) {
        table_put_integer(leading, event->type->level);
        table_put_integer(leading, event->type->keywords);
    }
    for (size_t i = 0; i < leading->cells.count; i++)
        row_spool_put(sheet->spool, (int)i, leading->columns.items[i].type,
                      leading->cells.items[i]);
    add_fields(sheet, event);
    put_text(sheet, OPCODE_COLUMN, opcode_name(event->type->opcode));
    row_spool_put(sheet->spool, DURATION_COLUMN, COLUMN_COUNT,
                  (struct cell){entry->has_duration, .integer = entry->duration_ns});
    if (entry->stack) {
        sheet->scratch.count = 0;
        append_folded_stack(&sheet->scratch, entry->stack);
        put_text(sheet, STACK_COLUMN, buffer_text(&sheet->scratch));
    }
    row_spool_end_row(sheet->spool);
    return !row_spool_has_failed(sheet->spool);
}

void event_sheet_finish(struct event_sheet *sheet)
{
    begin(sheet);
    struct table *table = answer_add_table(sheet->answer, "events");
    add_leading_columns(table, sheet->options->with_details);
    size_t fields =
        sheet->options->fields.count ?: minimum(sheet->fields.count, (size_t)MAX_FIELD_COLUMNS);
    for (size_t i = 0; i < fields; i++)
        table_add_column(table,
                         field_column_name(sheet->fields.items[i].name, &sheet->answer->arena),
                         sheet->fields.items[i].type, 0);
    table_add_column(table, OTHER_FIELDS, COLUMN_TEXT, 0);
    table_add_column(table, "opcode", COLUMN_TEXT, 0);
    table_add_column(table, "duration_ns", COLUMN_COUNT, 0);
    table_add_column(table, "stack", COLUMN_TEXT, 0);
    row_spool_stream(take_pointer(sheet->spool), table);
}
