// SQL as words, quoted text and signs, for the little that is read of it outside SQLite.
#pragma once

#include <stdbool.h>
#include <string.h>
#include <strings.h>

struct token {
    const char *text;
    size_t size; // 0 at the end.
};

// Steps over spaces and comments, and then over the token.
struct token next_token(const char **rest);
bool is_word_character(char character);

// In any letter case.
static inline bool tokens_are_equal(struct token a, struct token b)
{
    return a.size == b.size && (!a.size || strncasecmp(a.text, b.text, a.size) == 0);
}

static inline bool token_is(struct token token, const char *text)
{
    return tokens_are_equal(token, (struct token){text, strlen(text)});
}
