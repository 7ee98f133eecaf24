#include "base/bytes.h"

#include <strings.h>

#include "base/text.h"

bool bytes_contain(struct bytes bytes, const char *text)
{
    const uint8_t case_bit = 'a' ^ 'A';
    size_t length = strlen(text);
    for (size_t at = 0; length && at + length <= bytes.size; at++)
        if ((bytes.data[at] | case_bit) == ((uint8_t)*text | case_bit) &&
            strncasecmp((const char *)bytes.data + at, text, length) == 0)
            return true;
    return !length;
}

void buffer_append(struct buffer *buffer, const void *data, size_t size)
{
    if (!size)
        return;
    vector_reserve(buffer, buffer->count + size);
    memcpy(buffer->items + buffer->count, data, size);
    buffer->count += size;
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
    AUTO_FREE char *text = text_format_variadic(format);
    buffer_append_text(buffer, text);
}

char *buffer_text(struct buffer *buffer)
{
    vector_reserve(buffer, buffer->count + 1);
    buffer->items[buffer->count] = 0;
    return (char *)buffer->items;
}

const char *cursor_string(struct cursor *cursor)
{
    const uint8_t *end = cursor->left ? memchr(cursor->next, 0, cursor->left) : NULL;
    struct bytes bytes = cursor_bytes(cursor, end ? (size_t)(end - cursor->next) + 1 : SIZE_MAX);
    return bytes.size ? (const char *)bytes.data : "";
}
