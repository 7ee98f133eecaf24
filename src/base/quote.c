#include "base/quote.h"

#include "base/numbers.h"
#include "base/utf8.h"

bool is_control_character(int32_t character)
{
    return character < 0x20 || (character >= 0x7f && character <= 0x9f) ||
           (character >= 0x2028 && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069);
}

// Like `utf8_next`, where there is no terminator to stop at.
static inline int32_t utf8_take(struct cursor *cursor)
{
    char window[5] = {0};
    memcpy(window, cursor->next, minimum(cursor->left, sizeof(window) - 1));
    const char *end = window;
    int32_t character = utf8_next(&end);
    cursor_bytes(cursor, (size_t)(end - window));
    return character;
}

void escape_bytes_for_terminal(struct buffer *out, struct bytes text)
{
    for (struct cursor rest = cursor_over(text); rest.left;) {
        const uint8_t *start = rest.next;
        size_t plain = 0;
        while (plain < rest.left && start[plain] >= ' ' && start[plain] <= '~')
            plain++;
        buffer_append(out, cursor_bytes(&rest, plain).data, plain);
        if (!rest.left)
            break;
        start = rest.next;
        int32_t character = utf8_take(&rest);
        if (character < 0x80)
            buffer_printf(out, "\\x%02x", *start);
        else if (is_control_character(character))
            buffer_printf(out, "\\u%04x", character);
        else
            buffer_append(out, start, (size_t)(rest.next - start));
    }
}

static bool is_plain_in_quotes(uint8_t byte)
{
    return byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\';
}

static void put_quoted(struct buffer *out, struct bytes text, bool is_json)
{
    vector_push(out, '"');
    for (struct cursor rest = cursor_over(text); rest.left;) {
        char *next = buffer_room(out, rest.left);
        const uint8_t *plain = rest.next, *end = plain + rest.left;
        while (plain < end && is_plain_in_quotes(*plain))
            *next++ = (char)*plain++;
        buffer_end_at(out, next);
        cursor_bytes(&rest, (size_t)(plain - rest.next));
        if (!rest.left)
            break;
        const uint8_t *start = rest.next;
        int32_t character = utf8_take(&rest);
        if (character == '"' || character == '\\')
            buffer_append(out, (uint8_t[]){'\\', *start}, 2);
        else if ((character == '\n' || character == '\t') && !is_json)
            buffer_append_text(out, character == '\n' ? "\\n" : "\\t");
        else if (character < 0x80 && !is_json)
            buffer_printf(out, "\\x%02x", *start);
        else if (is_control_character(character))
            buffer_printf(out, "\\u%04x", character < 0 ? 0xfffd : character);
        else
            buffer_append(out, start, (size_t)(rest.next - start));
    }
    vector_push(out, '"');
}

void escape_in_quotes(struct buffer *out, struct bytes text)
{
    put_quoted(out, text, false);
}

void escape_for_json(struct buffer *out, struct bytes text)
{
    put_quoted(out, text, true);
}

void double_quotes(struct buffer *out, size_t start)
{
    size_t quotes = 0, from = out->count;
    for (size_t i = start; i < from; i++)
        quotes += out->items[i] == '"';
    vector_reserve(out, from + quotes);
    out->count += quotes;
    for (uint8_t *items = out->items; quotes;) {
        from--;
        items[from + quotes] = items[from];
        if (items[from] == '"')
            items[from + --quotes] = '"';
    }
}

void append_folded_frame(struct buffer *path, const char *function)
{
    size_t start = path->count;
    escape_for_terminal(path, function);
    for (size_t i = start; i < path->count; i++)
        if (path->items[i] == ';')
            path->items[i] = ':';
}
