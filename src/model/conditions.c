#include "model/conditions.h"

#include <ctype.h>
#include <math.h>

#include "base/numbers.h"
#include "base/parse.h"
#include "base/text.h"

#define SIGNS "=!<>~"
#define SPACES " \t\r\n"
#define COUNTER_EXAMPLE "'\\Process(server)\\%% Processor Time > 90 for 3s'"
#define EVENT_EXAMPLE "'Acme.Storage:ReadDone status != 0'"
#define PROBE_EXAMPLE "'probe:parse > 5ms'"

static const char *skip_spaces(const char *text)
{
    return text + strspn(text, SPACES);
}

static char *copy_trimmed(struct arena *arena, const char *start, const char *end)
{
    while (start < end && isspace((unsigned char)*start))
        start++;
    while (end > start && isspace((unsigned char)end[-1]))
        end--;
    return arena_format(arena, "%.*s", (int)(end - start), start);
}

// Steps over `word` and the spaces after it, if that is what comes next.
static bool take_word(const char **text, const char *word)
{
    size_t length = strlen(word);
    if (strncasecmp(*text, word, length) != 0 ||
        ((*text)[length] && !isspace((unsigned char)(*text)[length])))
        return false;
    *text = skip_spaces(*text + length);
    return true;
}

// Takes a quoted string, or else the text up to a space or one of `stops`.
static struct error *take_token(const char **text, const char *stops, struct arena *arena,
                                const char **ret)
{
    const char *start = *text, *end = start;
    bool is_quoted = *start == '"' || *start == '\'';
    if (is_quoted && !(end = strchr(start + 1, *start)))
        return error_usage("the quote before %s is never closed", start + 1);
    while (!is_quoted && *end && !isspace((unsigned char)*end) && !strchr(stops, *end))
        end++;
    *ret = arena_format(arena, "%.*s", (int)(end - start - is_quoted), start + is_quoted);
    *text = skip_spaces(end + is_quoted);
    return NULL;
}

// Two-character operators come first, so that the longest match wins.
static const struct sign {
    const char *text;
    enum field_comparison comparison;
} signs[] = {
    {"==", COMPARE_EQUAL},    {"!=", COMPARE_UNEQUAL}, {"<=", COMPARE_AT_MOST},
    {">=", COMPARE_AT_LEAST}, {"=", COMPARE_EQUAL},    {"<", COMPARE_BELOW},
    {">", COMPARE_ABOVE},     {"~", COMPARE_MATCHES},
};

// Returns the operator that `text` starts with, or NULL.
static const struct sign *find_sign(const char *text)
{
    for (size_t i = 0; i < ARRAY_COUNT(signs); i++)
        if (text_starts_with(text, signs[i].text))
            return &signs[i];
    return NULL;
}

static struct error *take_sign(const char **text, const struct sign **ret)
{
    size_t length = strspn(*text, SIGNS);
    *ret = find_sign(*text);
    if (!*ret || strlen((*ret)->text) != length)
        return error_usage("'%.*s' is no comparison; use one of = != < <= > >= ~", (int)length,
                           *text);
    *text = skip_spaces(*text + length);
    return NULL;
}

static void parse_number(struct field_condition *condition)
{
    const char *text = condition->text, *digits = text + (*text == '-');
    char *end;
    uint64_t magnitude;
    condition->is_integer = parse_integer(digits, 10, &magnitude);
    condition->integer = *text == '-' ? -(__int128)magnitude : (__int128)magnitude;
    condition->real = strtod(text, &end);
    condition->is_real = *text && !*end;
    if (text_equal(text, "true") || text_equal(text, "false")) {
        condition->is_integer = condition->is_real = true;
        condition->integer = *text == 't';
        condition->real = *text == 't';
    }
}

// Parses the value as a time if the field is a duration, and otherwise as a size.
static struct error *parse_quantity(struct field_condition *condition)
{
    const char *text = skip_spaces(condition->text), *digits = text + (*text == '-');
    bool is_time = !*condition->field || text_ends_with(condition->field, "_ns");
    uint64_t magnitude;
    TRY((is_time ? parse_duration : parse_size)(digits, &magnitude));
    condition->is_integer = condition->is_real = true;
    condition->integer = *text == '-' ? -(__int128)magnitude : (__int128)magnitude;
    condition->real = *text == '-' ? -(double)magnitude : (double)magnitude;
    return NULL;
}

// Every kind of condition on events is built here, so a value means the same in each.
static struct error *make_comparison(const char *field, const struct sign *sign, const char *value,
                                     struct field_condition *ret)
{
    *ret = (struct field_condition){field, value, sign->comparison};
    parse_number(ret);
    // A bare 5 could as well be meant as seconds or as milliseconds.
    if (!*field && ret->is_real)
        return error_usage("'%s' is no time; give it a unit, as in 5ms", value);
    bool orders = ret->comparison >= COMPARE_BELOW && ret->comparison <= COMPARE_AT_LEAST;
    struct error *err = ret->is_real ? NULL : parse_quantity(ret);
    if (!err || !*field ||
        (orders && text_ends_with(field, "_ns") && isdigit((unsigned char)*value)))
        return err;
    error_destroy(err);
    uint64_t time_ns;
    err = parse_duration(value, &time_ns);
    if (!err && orders)
        return error_usage("'%s' is a time, which only a field that ends in _ns takes; write "
                           "duration_ns%s%s, or a plain number",
                           value, sign->text, value);
    error_destroy(err);
    return orders ? error_usage("'%s' is not a number, which %s needs; for text use =, != or ~",
                                value, sign->text)
                  : NULL;
}

struct error *field_condition_parse(const char *text, struct arena *arena,
                                    struct field_condition *ret)
{
    size_t sign_at = strcspn(text, SIGNS), length = sign_at;
    while (length && text[length - 1] == ' ')
        length--;
    const struct sign *sign = find_sign(text + sign_at);
    if (!length || !sign)
        return error_usage(
            "'%s' is no condition; write a field, one of = != < <= > >= ~, and a value, "
            "in quotes for the shell: 'bytes>=4096'",
            text);
    const char *value = text + sign_at + strlen(sign->text);
    // Spaces around the sign come in pairs. One after it alone is part of the value.
    value += length < sign_at ? strspn(value, " ") : 0;
    return make_comparison(arena_format(arena, "%.*s", (int)length, text), sign,
                           arena_copy_text(arena, value), ret);
}

static struct error *take_comparison(const char **text, struct arena *arena,
                                     struct field_condition *ret)
{
    const char *field = "", *value = "";
    const struct sign *sign;
    if (take_word(&(const char *){*text}, "for") && !strpbrk(*text, SIGNS))
        return error_usage("an event is over in a moment, so 'for' is only for counters");
    TRY(take_token(text, SIGNS, arena, &field));
    if (!strspn(*text, SIGNS))
        return error_usage("'%s' needs a sign and a value after it", *field ? field : "and");
    TRY(take_sign(text, &sign));
    if (!**text)
        return error_usage("a value must follow %s", sign->text);
    TRY(take_token(text, "", arena, &value));
    return make_comparison(field, sign, value, ret);
}

static struct error *take_names(const char **text, struct arena *arena, struct condition *ret)
{
    const char *name = "";
    TRY(take_token(text, SIGNS, arena, &name));
    if (strcasecmp(name, "mark") == 0)
        name = OWN_PROVIDER ":mark";
    const char *colon = strchr(name, ':');
    if (!colon || colon == name || !colon[1])
        return error_usage("'%s' is neither a counter's path nor PROVIDER:EVENT", name);
    ret->provider = arena_format(arena, "%.*s", (int)(colon - name), name);
    ret->event = colon + 1;
    return NULL;
}

static struct error *parse_event(const char *text, struct arena *arena, struct condition *ret)
{
    TRY(take_names(&text, arena, ret));
    if (take_word(&text, "where") && !*text)
        return error_usage("a field must follow 'where'");
    while (*text) {
        if (ret->comparison_count == MAX_COMPARISONS)
            return error_usage("it has more than %d comparisons", MAX_COMPARISONS);
        if (take_word(&(const char *){text}, "or"))
            return error_usage("there is no 'or'; give --save-when once for each");
        if (ret->comparison_count && !take_word(&text, "and") && !take_word(&text, "&&") &&
            !take_word(&(const char *){text}, "for"))
            return error_usage("'%s' is left over; join comparisons with 'and', and put a value "
                               "with spaces in quotes",
                               text);
        TRY(take_comparison(&text, arena, &ret->comparisons[ret->comparison_count++]));
    }
    return NULL;
}

// 90, 90%, -1.5e3, a size in bytes or a time in seconds. 5M is a size, and 5min a time.
static struct error *parse_threshold(const char *text, double *ret)
{
    char *end;
    uint64_t number;
    *ret = strtod(text, &end);
    if (end > text && isfinite(*ret) && (!*end || text_equal(skip_spaces(end), "%")))
        return NULL;
    if (succeeds(parse_size(text, &number)))
        *ret = (double)number;
    else if (succeeds(parse_duration(text, &number)))
        *ret = seconds(number);
    else
        return error_usage("'%s' is no number, size or time", text);
    return NULL;
}

// An instance's name may hold anything, so the sign is the first one after the last backslash.
static struct error *parse_counter(const char *text, struct arena *arena, struct condition *ret)
{
    const char *rest = strpbrk(strrchr(text, '\\'), "<>=!");
    const struct sign *sign;
    if (!rest)
        return error_usage("the counter is compared with nothing");
    ret->kind = CONDITION_COUNTER;
    ret->path = copy_trimmed(arena, text, rest);
    TRY(take_sign(&rest, &sign));
    const char *hold = strcasestr(rest, "for");
    const char *value = copy_trimmed(arena, rest, hold ?: rest + strlen(rest));
    if (!*value)
        return error_usage("a number must follow %s", sign->text);
    if (strpbrk(rest, "<>="))
        return error_usage("a counter takes one comparison; give --save-when once for each");
    double threshold;
    TRY(parse_threshold(value, &threshold));
    if (hold)
        TRY(parse_duration(copy_trimmed(arena, hold + strlen("for"), hold + strlen(hold)),
                           &ret->hold_ns));
    ret->comparison_count = 1;
    ret->comparisons[0] = (struct field_condition){ret->path, value, sign->comparison,
                                                   .is_real = true, .real = threshold};
    return NULL;
}

// An event has a backslash only in a value, which comes after a colon and a sign.
static bool is_about_counter(const char *text)
{
    const char *backslash = strchr(text, '\\'), *colon = strchr(text, ':');
    const char *sign = colon ? strpbrk(colon, SIGNS) : strpbrk(text, SIGNS);
    return backslash && (!sign || backslash < sign || memchr(text, '(', strcspn(text, ":" SIGNS)));
}

struct error *condition_parse(const char *text, struct arena *arena, struct condition *ret)
{
    *ret = (struct condition){text, CONDITION_EVENT};
    text = skip_spaces(text);
    bool is_counter = is_about_counter(text);
    struct error *err = (is_counter ? parse_counter : parse_event)(text, arena, ret);
    if (!err)
        return NULL;
    if (is_counter)
        return error_advice(err, "for example: " COUNTER_EXAMPLE);
    if (ret->provider)
        return error_advice(err, "for example: " EVENT_EXAMPLE " or " PROBE_EXAMPLE);
    return error_advice(err, "in single quotes, write one such as " COUNTER_EXAMPLE
                             ", " EVENT_EXAMPLE " or " PROBE_EXAMPLE);
}

// A name of C++ has signs of its own, as in `set<int>::find` or `operator<`. So a comparison starts
// at a sign that follows a space outside all brackets, or else at the last sign if a number
// follows.
static const char *find_comparison(const char *text)
{
    const char *last = NULL;
    int depth = 0;
    for (const char *at = text; *at; at++) {
        if (!strchr(SIGNS, *at))
            continue;
        if (at > text && at[-1] == ' ' && !depth &&
            !memmem(text, (size_t)(at - text), "operator", strlen("operator")))
            return at;
        depth += *at == '<' ? 1 : *at == '>' && depth ? -1 : 0;
        last = at;
    }
    if (!last || !strspn(skip_spaces(last + 1), "0123456789."))
        return text + strlen(text);
    return last - (last > text && *last == '=' && strchr("=!<>", last[-1]));
}

static struct error *parse_within(const char *text, struct arena *arena,
                                  struct duration_condition *ret)
{
    if (*text == '"' || *text == '\'') {
        TRY(take_token(&text, "", arena, &ret->name));
    } else {
        const char *end = find_comparison(text);
        ret->name = copy_trimmed(arena, text, end);
        text = end;
    }
    if (!*ret->name)
        return error_usage("the name is missing");
    ret->has_comparison = *text;
    if (!*text)
        return NULL;
    const struct sign *sign = find_sign(text);
    if (!sign || sign->comparison == COMPARE_MATCHES)
        return error_usage("'%s' is no comparison of a duration", text);
    TRY(take_sign(&text, &sign));
    if (!*text)
        return error_usage("a time must follow %s", sign->text);
    return make_comparison("", sign, copy_trimmed(arena, text, text + strlen(text)),
                           &ret->comparison);
}

struct error *duration_condition_parse(const char *text, struct arena *arena,
                                       struct duration_condition *ret)
{
    *ret = (struct duration_condition){""};
    struct error *err = parse_within(skip_spaces(text), arena, ret);
    return err ? error_advice(err, "for example: 'Order > 10ms', or '\"GET /?page=2\"' for a name "
                                   "that has a sign")
               : NULL;
}
