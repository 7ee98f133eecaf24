#include "sql/span_ends.h"

#include <strings.h>

#include "base/text.h"
#include "sql/tokens.h"

// The tokens of a.x + a.y, and one on each side.
enum {
    BEFORE,
    FIRST_TABLE,
    FIRST_DOT,
    FIRST_COLUMN,
    PLUS,
    SECOND_TABLE,
    SECOND_DOT,
    SECOND_COLUMN,
    AFTER,
    TOKEN_COUNT,
};

static bool is_span_sum(const struct token *tokens)
{
    struct token first = tokens[FIRST_COLUMN], second = tokens[SECOND_COLUMN];
    return token_is(tokens[FIRST_DOT], ".") && token_is(tokens[SECOND_DOT], ".") &&
           token_is(tokens[PLUS], "+") &&
           tokens_are_equal(tokens[FIRST_TABLE], tokens[SECOND_TABLE]) &&
           ((token_is(first, SPAN_START) && token_is(second, SPAN_DURATION)) ||
            (token_is(first, SPAN_DURATION) && token_is(second, SPAN_START)));
}

// Whether a neighbouring operator binds one of the columns before the + does.
static bool is_split(const struct token *tokens)
{
    struct token before = tokens[BEFORE], after = tokens[AFTER];
    return strchr("*/%|~.+-", *before.text) || token_is(before, "->") || token_is(before, "->>") ||
           (after.size && strchr("*/%|.(", *after.text)) || token_is(after, "->") ||
           token_is(after, "->>") || token_is(after, "COLLATE");
}

bool replace_next_span_sum(const char *statement, size_t *offset, struct buffer *ret)
{
    struct token tokens[TOKEN_COUNT] = {0};
    const char *rest = statement + *offset;
    do {
        memmove(tokens, tokens + 1, AFTER * sizeof(*tokens));
        tokens[AFTER] = next_token(&rest);
        if (!tokens[BEFORE].size || !is_span_sum(tokens) || is_split(tokens))
            continue;
        const char *start = tokens[FIRST_COLUMN].text;
        const char *end = tokens[SECOND_COLUMN].text + tokens[SECOND_COLUMN].size;
        ret->count = 0;
        buffer_append(ret, statement, (size_t)(start - statement));
        buffer_append_text(ret, "\"" SPAN_SUM "\"");
        *offset = (size_t)(start - statement);
        buffer_append_text(ret, end);
        return true;
    } while (tokens[AFTER].size);
    return false;
}
