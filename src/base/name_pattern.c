#include "base/name_pattern.h"

#include <string.h>
#include <wctype.h>

#include "base/utf8.h"

// Stray bytes are numbered from here, among the surrogates, which no text decodes to.
#define FIRST_STRAY_BYTE 0xdc00
#define MAX_CLASS_NAME 8

static inline wint_t take_character(const char **text, bool ignores_case)
{
    unsigned char byte = (unsigned char)**text;
    if (byte < 0x80) {
        ++*text;
        return ignores_case && byte >= 'A' && byte <= 'Z' ? byte - 'A' + 'a' : byte;
    }
    int32_t character = utf8_next(text);
    wint_t own = (wint_t)(character < 0 ? FIRST_STRAY_BYTE + byte : character);
    return ignores_case ? towlower(own) : own;
}

static inline wint_t take_literal(const char **pattern, bool ignores_case)
{
    *pattern += **pattern == '\\' && (*pattern)[1];
    return take_character(pattern, ignores_case);
}

// Steps over a class such as [:digit:], if that is what comes next.
static wctype_t take_class(const char **pattern)
{
    const char *start = *pattern;
    if (start[0] != '[' || start[1] != ':')
        return 0;
    size_t length = strspn(start + 2, "abcdefghijklmnopqrstuvwxyz");
    if (length >= MAX_CLASS_NAME || strncmp(start + 2 + length, ":]", 2) != 0)
        return 0;
    char name[MAX_CLASS_NAME] = {0};
    wctype_t class = wctype(memcpy(name, start + 2, length));
    *pattern += class ? length + strlen("[::]") : 0;
    return class;
}

// Matches the first character of `text` against the set that opens at `pattern`. Returns what
// follows the set, or NULL if it never closes.
static const char *match_set(const char *pattern, const char *text, bool ignores_case, bool *ret)
{
    wint_t as_it_is = take_character(&(const char *){text}, false);
    wint_t character = take_character(&text, ignores_case);
    bool is_negated = pattern[1] == '!' || pattern[1] == '^', is_member = false;
    pattern += 1 + is_negated;
    for (const char *first = pattern; *pattern != ']' || pattern == first;) {
        if (!*pattern)
            return NULL;
        wctype_t class = take_class(&pattern);
        if (class) {
            is_member |= iswctype(as_it_is, class) != 0;
            continue;
        }
        wint_t low = take_literal(&pattern, ignores_case), high = low;
        if (pattern[0] == '-' && pattern[1] && pattern[1] != ']') {
            pattern++;
            high = take_literal(&pattern, ignores_case);
        }
        is_member |= low <= character && character <= high;
    }
    *ret = is_member != is_negated;
    return pattern + 1;
}

// Steps over one character of the text, and what the pattern has for it. Neither is at its end.
static inline bool take_match(const char **pattern, const char **text, bool ignores_case)
{
    bool matches = true;
    const char *rest = **pattern == '?'   ? *pattern + 1
                       : **pattern == '[' ? match_set(*pattern, *text, ignores_case, &matches)
                                          : NULL;
    wint_t character = take_character(text, ignores_case);
    if (!rest)
        return take_literal(pattern, ignores_case) == character;
    *pattern = rest;
    return matches;
}

// Only the last star ever needs to take more, so the time is at most the product of the lengths.
bool pattern_matches(const char *pattern, const char *text, bool ignores_case)
{
    const char *after_star = NULL, *after_taken = NULL;
    while (*text) {
        if (*pattern == '*') {
            after_star = ++pattern;
            after_taken = text;
            if (!*pattern)
                return true;
        } else if (!*pattern || !take_match(&pattern, &text, ignores_case)) {
            if (!after_star)
                return false;
            take_character(&after_taken, false);
            pattern = after_star;
            text = after_taken;
        }
    }
    return !pattern[strspn(pattern, "*")];
}
