#include "base/utf8.h"

int32_t utf8_next(const char **text)
{
    const uint8_t *bytes = (const uint8_t *)(*text)++;
    if (bytes[0] < 0x80)
        return bytes[0];
    static const int32_t smallest[] = {0, 0x80, 0x800, 0x10000};
    int following = bytes[0] >= 0xf0 ? 3 : bytes[0] >= 0xe0 ? 2 : 1;
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
        return -1;
    int32_t character = bytes[0] & (0x3f >> following);
    for (int i = 1; i <= following; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return -1;
        character = character << 6 | (bytes[i] & 0x3f);
    }
    if (character < smallest[following] || character > 0x10ffff ||
        (character >= 0xd800 && character <= 0xdfff))
        return -1;
    *text += following;
    return character;
}

void utf8_append(struct buffer *out, uint32_t character)
{
    static const uint8_t leads[] = {0, 0xc0, 0xe0, 0xf0};
    int following = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
    vector_push(out, (uint8_t)(leads[following] | character >> 6 * following));
    while (following--)
        vector_push(out, (uint8_t)(0x80 | (character >> 6 * following & 0x3f)));
}

char *utf8_replace_invalid(char *text)
{
    for (const char *next = text; *next;) {
        size_t offset = (size_t)(next - text);
        if (utf8_next(&next) < 0)
            text[offset] = '?';
    }
    return text;
}
