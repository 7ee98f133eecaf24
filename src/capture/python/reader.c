#include "capture/python/reader.h"

#include "base/utf8.h"
#include "capture/python/records.h"

// An entry of a line table starts with the only kind of byte that has this bit.
#define ENTRY_START 0x80
#define VARINT_GOES_ON 0x40
#define REPLACEMENT_CHARACTER 0xfffd

// Bits 3 to 6 of that byte. The kinds below these stay on the line.
enum location_kind {
    LOCATION_SAME_LINE = 10, // The next two kinds advance by one line and by two.
    LOCATION_NO_COLUMNS = 13,
    LOCATION_LONG,
    LOCATION_NONE,
};

// Six bits in a byte, and the sign in the lowest.
static int64_t read_line_change(const uint8_t *at, const uint8_t *end)
{
    uint64_t value = 0;
    for (unsigned shift = 0; at < end && shift < 36; shift += 6) {
        value |= (uint64_t)(*at % VARINT_GOES_ON) << shift;
        if (!(*at++ & VARINT_GOES_ON))
            break;
    }
    return value & 1 ? -(int64_t)(value / 2) : (int64_t)(value / 2);
}

uint32_t python_find_line(struct bytes table, uint32_t first_line, uint64_t index)
{
    int64_t line = first_line;
    for (size_t i = 0, covered = 0; i < table.size; i++) {
        if (!(table.data[i] & ENTRY_START))
            continue;
        unsigned kind = table.data[i] >> 3 & 15;
        if (kind == LOCATION_NO_COLUMNS || kind == LOCATION_LONG)
            line += read_line_change(table.data + i + 1, table.data + table.size);
        else if (kind > LOCATION_SAME_LINE && kind != LOCATION_NONE)
            line += kind - LOCATION_SAME_LINE;
        covered += (table.data[i] & 7) + 1U;
        if (covered > index)
            return kind != LOCATION_NONE && line > 0 && line <= INT32_MAX ? (uint32_t)line : 0;
    }
    return 0;
}

static void append_character(struct buffer *buffer, uint32_t character)
{
    if (!character || character > 0x10ffff || (character >= 0xd800 && character <= 0xdfff))
        character = REPLACEMENT_CHARACTER;
    utf8_append(buffer, character);
}

void python_text_append(struct buffer *buffer, struct python_text text)
{
    for (struct cursor units = cursor_over(text.units); units.left && units.left >= text.width;)
        append_character(buffer, (uint32_t)cursor_integer(&units, text.width));
}

void python_stack_deinit(struct python_stack *stack)
{
    vector_deinit(&stack->frames);
    vector_deinit(&stack->order);
    vector_deinit(&stack->entries);
}

static bool read_struct(struct cursor *cursor, void *ret, size_t size)
{
    struct bytes bytes = cursor_bytes(cursor, size);
    if (!cursor->overrun)
        memcpy(ret, bytes.data, size);
    return !cursor->overrun;
}

static struct bytes read_span(struct cursor *cursor, struct python_span span)
{
    return cursor_bytes(cursor, span.is_copied ? span.size : 0);
}

static struct python_text read_text(struct cursor *cursor, struct python_span span)
{
    struct bytes units = read_span(cursor, span);
    bool is_valid =
        (span.width == 1 || span.width == 2 || span.width == 4) && units.size <= PYTHON_MAX_TEXT;
    return is_valid ? (struct python_text){units, span.width} : (struct python_text){.width = 1};
}

static bool read_frame(struct python_stack *stack, struct cursor *cursor, uint64_t instruction)
{
    struct python_code code;
    if (!read_struct(cursor, &code, sizeof(code)))
        return false;
    struct python_frame frame = {.first_line = (uint32_t)code.first_line};
    frame.name = read_text(cursor, code.name);
    frame.file = read_text(cursor, code.file);
    frame.line =
        python_find_line(read_span(cursor, code.line_table), frame.first_line, instruction);
    if (cursor->overrun)
        return false;
    vector_push(&stack->order, (uint32_t)stack->frames.count);
    vector_push(&stack->frames, frame);
    return true;
}

static bool read_record(struct python_stack *stack, struct cursor *cursor)
{
    struct python_record record;
    if (!read_struct(cursor, &record, sizeof(record)))
        return false;
    stack->minor_version = record.minor_version;
    switch (record.kind) {
    case PYTHON_FRAME:
        return read_frame(stack, cursor, record.value);
    case PYTHON_REPEAT:
        if (record.value < stack->frames.count)
            vector_push(&stack->order, (uint32_t)record.value);
        return record.value < stack->frames.count;
    case PYTHON_ENTRY:
        vector_push(&stack->entries, {record.value, stack->order.count});
        return true;
    default:
        stack->is_too_deep = record.kind == PYTHON_TOO_DEEP;
        return false;
    }
}

void python_stack_read(struct python_stack *stack, struct bytes records)
{
    stack->frames.count = stack->order.count = stack->entries.count = 0;
    stack->minor_version = 0;
    stack->is_too_deep = false;
    for (struct cursor cursor = cursor_over(records); read_record(stack, &cursor);)
        continue;
}
