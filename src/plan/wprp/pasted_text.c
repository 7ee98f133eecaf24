#include "plan/wprp/pasted_text.h"

#include <ctype.h>

#include "base/text.h"
#include "base/utf8.h"

#define NO_BREAK_SPACE 0xa0
#define WHITE_SPACE " \t\r\n"

unsigned line_at(const char *text, const char *at)
{
    unsigned line = 1;
    for (; text < at; text++)
        line += *text == '\n';
    return line;
}

// The straight quote that a character is or stands for, or 0.
static char straight_quote(int32_t character)
{
    if (character == '"' || (character >= 0x201c && character <= 0x201f) || character == 0x2033)
        return '"';
    if (character == '\'' || (character >= 0x2018 && character <= 0x201b) || character == 0x2032)
        return '\'';
    return 0;
}

// Whether the end of a tag comes next, or another attribute. A curly quote that is followed by
// anything else is part of a value.
static bool follows_value(const char *text)
{
    const char *next = text + strspn(text, WHITE_SPACE "\u00a0");
    if (*next == '>' || text_starts_with(next, "/>") || text_starts_with(next, "?>"))
        return true;
    const char *end = next;
    while (isalnum((unsigned char)*end) || *end == ':')
        end++;
    end += strspn(end, " ");
    if (next == text || *end != '=')
        return false;
    end += 1 + strspn(end + 1, " ");
    return *end && straight_quote(utf8_next(&end));
}

struct repairs {
    const char *first_quote, *first_space;
};

// Copies the tag at `text`, and returns what follows it.
static const char *copy_tag(const char *text, struct repairs *repairs, struct buffer *ret)
{
    char open_quote = 0;
    while (*text) {
        const char *start = text;
        int32_t character = utf8_next(&text);
        char quote = straight_quote(character);
        bool is_curly = quote && quote != character;
        if (quote && (!open_quote || (quote == open_quote && (!is_curly || follows_value(text))))) {
            open_quote = open_quote ? 0 : quote;
            repairs->first_quote = repairs->first_quote ?: is_curly ? start : NULL;
            buffer_append(ret, &quote, 1);
        } else if (character == NO_BREAK_SPACE && !open_quote) {
            repairs->first_space = repairs->first_space ?: start;
            buffer_append_text(ret, " ");
        } else {
            buffer_append(ret, start, (size_t)(text - start));
        }
        if ((character == '>' || character == '[') && !open_quote)
            break;
    }
    return text;
}

// The end of the comment or the like that starts at `text`, or NULL if a tag does.
static const char *end_of_free_text(const char *text)
{
    if (*text != '<')
        return strchrnul(text, '<');
    const char *closer = text_starts_with(text, "<!--")                       ? "-->"
                         : text_starts_with(text, "<![CDATA[")                ? "]]>"
                         : text[1] == '?' && !text_starts_with(text, "<?xml") ? "?>"
                                                                              : NULL;
    return closer ? strstr(text, closer) ?: text + strlen(text) : NULL;
}

void straighten_markup(const char *path, const char *text, struct remarks *remarks,
                       struct buffer *ret)
{
    struct repairs repairs = {0};
    for (const char *at = text; *at;) {
        const char *end = end_of_free_text(at);
        if (end)
            buffer_append(ret, at, (size_t)(end - at));
        at = end ?: copy_tag(at, &repairs, ret);
    }
    if (repairs.first_quote)
        remarks_warn(remarks,
                     "%s:%u: curly quotes were read as straight ones; retype them, as WPR would "
                     "refuse the file",
                     path, line_at(text, repairs.first_quote));
    if (repairs.first_space)
        remarks_warn(remarks,
                     "%s:%u: no-break spaces were read as plain ones; retype them, as WPR would "
                     "refuse the file",
                     path, line_at(text, repairs.first_space));
}
