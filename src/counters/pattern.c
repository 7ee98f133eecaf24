#include "counters/pattern.h"

#include <ctype.h>

#include "base/text.h"
#include "counters/path.h"

#define ESCAPE_LENGTH 3

// The character that an escape at `text` stands for, or 0. Only these few are escapes, so that
// names like "%Accepted" mean what they say.
static unsigned char escaped_character(const char *text)
{
    if (text[0] != '%' || !isxdigit((unsigned char)text[1]) || !isxdigit((unsigned char)text[2]))
        return 0;
    unsigned char code = (unsigned char)strtoul((char[]){text[1], text[2], 0}, NULL, 16);
    return code < ' ' || code == 0x7f || strchr("#%()*/\\", code) ? code : 0;
}

// Lowers Latin, Greek and Cyrillic, without the locale: a library may not rely on its caller's.
static unsigned lower_case(unsigned code)
{
    if ((code >= 'A' && code <= 'Z') || (code >= 0xc0 && code <= 0xde && code != 0xd7) ||
        (code >= 0x391 && code <= 0x3ab) || (code >= 0x410 && code <= 0x42f))
        return code + 0x20;
    if (code >= 0x400 && code <= 0x40f)
        return code + 0x50;
    if ((code >= 0x100 && code <= 0x137) || (code >= 0x14a && code <= 0x177))
        return code | 1;
    if ((code >= 0x139 && code <= 0x148) || (code >= 0x179 && code <= 0x17e))
        return code + (code & 1);
    return code;
}

// Every letter that has a case here takes two bytes of UTF-8. Other bytes stand for themselves.
static unsigned take_character(const char **text)
{
    const unsigned char *bytes = (const unsigned char *)(*text)++;
    if (bytes[0] < 0x80)
        return lower_case(bytes[0]);
    if (bytes[0] < 0xc2 || bytes[0] > 0xdf || (bytes[1] & 0xc0) != 0x80)
        return (unsigned)bytes[0] << 16;
    (*text)++;
    return lower_case((bytes[0] & 0x1fU) << 6 | (bytes[1] & 0x3fU));
}

static unsigned take_pattern_character(const char **pattern)
{
    unsigned escaped = escaped_character(*pattern);
    if (!escaped)
        return take_character(pattern);
    *pattern += ESCAPE_LENGTH;
    return escaped;
}

bool counter_part_matches(const char *pattern, const char *text)
{
    const char *after_star = NULL, *star_end = NULL;
    while (*text) {
        if (*pattern == '*') {
            after_star = ++pattern;
            star_end = text;
            if (!*pattern)
                return true;
        } else if (!*pattern || take_pattern_character(&pattern) != take_character(&text)) {
            if (!after_star)
                return false;
            take_character(&star_end);
            pattern = after_star;
            text = star_end;
        }
    }
    return !pattern[strspn(pattern, "*")];
}

bool counter_part_may_start_with(const char *pattern, const char *prefix)
{
    while (*prefix && *pattern != '*')
        if (!*pattern || take_pattern_character(&pattern) != take_character(&prefix))
            return false;
    return true;
}

char *counter_part_unescape(const char *pattern)
{
    char *text = text_copy(pattern), *out = text;
    while (*pattern) {
        char escaped = (char)escaped_character(pattern);
        *out++ = (char)(escaped ?: *pattern);
        pattern += escaped ? ESCAPE_LENGTH : 1;
    }
    *out = '\0';
    return text;
}

void counter_part_escape(struct buffer *out, const char *text, const char *reserved)
{
    for (; *text; text++) {
        if (*text == '*' || escaped_character(text) || strchr(reserved, *text))
            buffer_printf(out, "%%%02X", *text);
        else
            vector_push(out, (uint8_t)*text);
    }
}
