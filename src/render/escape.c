#include "render/escape.h"

#include <wchar.h>

#include "base/numbers.h"

static size_t character_width(int32_t character)
{
    int width = character < 0x80 ? 1 : wcwidth(character);
    return width < 0 ? 1 : (size_t)width;
}

size_t display_width(const char *text)
{
    size_t width = 0;
    while (*text)
        width += (uint8_t)*text < 0x80 ? (text++, 1) : character_width(utf8_next(&text));
    return width;
}

size_t display_prefix(const char *text, size_t width)
{
    const char *end = text;
    for (const char *next = text; *next; end = next) {
        size_t needed = character_width(utf8_next(&next));
        if (needed > width)
            break;
        width -= needed;
    }
    return (size_t)(end - text);
}

void put_json_string(const char *text, FILE *out)
{
    AUTO_VECTOR struct buffer escaped = {0};
    escape_for_json(&escaped, text_bytes(text));
    fwrite_unlocked(escaped.items, 1, escaped.count, out);
}

void escape_for_csv(struct buffer *out, struct bytes text)
{
    bool is_quoted = memchr(text.data, '"', text.size) || memchr(text.data, ',', text.size) ||
                     memchr(text.data, ';', text.size);
    if (is_quoted)
        vector_push(out, '"');
    size_t start = out->count;
    // A spreadsheet would run this as a formula. The apostrophe is its own mark for text.
    size_t first = 0;
    while (first < text.size && text.data[first] == ' ')
        first++;
    if (first < text.size && text.data[first] && strchr("=+-@", text.data[first]))
        vector_push(out, '\'');
    escape_bytes_for_terminal(out, text);
    if (is_quoted) {
        double_quotes(out, start);
        vector_push(out, '"');
    }
}
