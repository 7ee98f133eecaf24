#include "sql/tokens.h"

#include <ctype.h>

#include "base/text.h"

bool is_word_character(char character)
{
    return isalnum((unsigned char)character) || character == '_' || character & 0x80;
}

static const char *past(const char *text, const char *ending)
{
    const char *found = strstr(text, ending);
    return found ? found + strlen(ending) : text + strlen(text);
}

struct token next_token(const char **rest)
{
    const char *start = *rest;
    for (;;) {
        start += strspn(start, " \t\n\f\r");
        if (!text_starts_with(start, "--") && !text_starts_with(start, "/*"))
            break;
        start = past(start + 2, *start == '-' ? "\n" : "*/");
    }
    const char *end = start + (*start != '\0');
    if (*start && strchr("'\"`[", *start))
        end = past(end, *start == '[' ? "]" : (char[]){*start, '\0'});
    else if (text_starts_with(start, "->"))
        end += start[2] == '>' ? 2 : 1;
    while (is_word_character(*start) && is_word_character(*end))
        end++;
    *rest = end;
    return (struct token){start, (size_t)(end - start)};
}
