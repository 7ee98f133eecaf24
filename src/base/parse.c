#include "base/parse.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <strings.h>

#include "base/bytes.h"
#include "base/numbers.h"
#include "base/string_pool.h"
#include "base/text.h"

#define MAX_RANGE_LENGTH 8192

struct unit {
    const char *suffix;
    uint64_t scale;
};

// Reads digits with at most one point. strtod alone would also take signs, exponents, hex and
// "nan".
static bool read_decimal(const char **text, double *ret)
{
    size_t length = strspn(*text, "0123456789.");
    char *end;
    *ret = strtod(*text, &end);
    bool valid = length > 0 && end == *text + length;
    *text = end;
    return valid;
}

static bool read_integer(const char **text, uint64_t *ret)
{
    if (!isdigit((unsigned char)**text))
        return false;
    char *end;
    errno = 0;
    *ret = strtoull(*text, &end, 10);
    *text = end;
    return errno == 0;
}

static bool read_quantity(const char *text, const struct unit *units, size_t count, uint64_t *ret)
{
    double number;
    if (!read_decimal(&text, &number))
        return false;
    text += strspn(text, " ");
    for (size_t i = 0; i < count; i++) {
        double scaled = number * (double)units[i].scale + 0.5;
        if (strcasecmp(text, units[i].suffix) == 0 && scaled < 0x1p62) {
            *ret = (uint64_t)scaled;
            return true;
        }
    }
    return false;
}

struct error *parse_count(const char *text, uint64_t *ret)
{
    const char *rest = text;
    if (!read_integer(&rest, ret) || *rest)
        return error_usage("'%s' is not a whole number; write one such as 20", text);
    return NULL;
}

bool parse_user_id(const char *text, uint32_t *ret)
{
    uint64_t id = 0;
    bool is_valid = read_integer(&text, &id) && !*text && id < UINT32_MAX;
    *ret = (uint32_t)id;
    return is_valid;
}

struct error *parse_size(const char *text, uint64_t *ret)
{
    static const struct unit units[] = {
        {"", 1},     {"B", 1},     {"K", KIB}, {"KB", KIB}, {"KiB", KIB}, {"M", MIB},
        {"MB", MIB}, {"MiB", MIB}, {"G", GIB}, {"GB", GIB}, {"GiB", GIB},
    };
    if (!read_quantity(text, units, ARRAY_COUNT(units), ret))
        return error_usage("'%s' is not a size; write one such as 4096, 512K, 64M or 1G", text);
    return NULL;
}

struct error *parse_duration(const char *text, uint64_t *ret_ns)
{
    static const struct unit units[] = {
        {"", NS_PER_SECOND},         {"ns", 1},
        {"us", NS_PER_US},           {"ms", NS_PER_MS},
        {"s", NS_PER_SECOND},        {"m", 60 * NS_PER_SECOND},
        {"min", 60 * NS_PER_SECOND}, {"h", 3600 * NS_PER_SECOND},
    };
    if (!read_quantity(text, units, ARRAY_COUNT(units), ret_ns))
        return error_usage("'%s' is not a time; write one such as 250ms, 10s or 2m", text);
    return NULL;
}

struct error *parse_percent(const char *text, double *ret)
{
    const char *rest = text;
    if (!read_decimal(&rest, ret) || rest[*rest == '%'])
        return error_usage("'%s' is not a percentage; write one such as 5 or 0.5", text);
    return NULL;
}

static bool read_range(const char **text, uint64_t *first, uint64_t *last)
{
    if (!read_integer(text, first))
        return false;
    *last = *first;
    if (**text == '-') {
        ++*text;
        if (!read_integer(text, last))
            return false;
    }
    return *first <= *last && *last <= INT_MAX && *last - *first < MAX_RANGE_LENGTH;
}

struct error *parse_id_list(const char *text, struct id_vector *ret)
{
    for (const char *rest = text;; rest++) {
        uint64_t first, last;
        rest += strspn(rest, " ");
        if (!read_range(&rest, &first, &last) || (*rest && !strchr(", \n", *rest)))
            return error_usage("'%s' is not a list of numbers; write one such as 7 or 1,4,8-11",
                               text);
        for (unsigned id = (unsigned)first; id <= last; id++)
            if (!id_vector_contains(ret, id))
                vector_push(ret, id);
        if (!rest[strspn(rest, " \n")])
            return NULL;
    }
}

bool parse_integer(const char *text, int base, uint64_t *ret)
{
    char *end;
    errno = 0;
    *ret = strtoull(text, &end, strncasecmp(text, "0x", 2) == 0 ? 16 : base);
    return isxdigit((unsigned char)*text) && !*end && !errno;
}

struct error *parse_name_list(const char *text, struct arena *arena, struct text_vector *ret)
{
    char *rest = arena_copy_text(arena, text);
    CLEANUP(string_pool_deinit) struct string_pool seen = {0};
    size_t earlier = ret->count;
    for (const char *name; (name = strsep(&rest, ","));) {
        if (!*name)
            return error_usage("a name is empty; give one, or several with commas between");
        size_t known = seen.texts.count;
        if (string_pool_id(&seen, name) > known &&
            !text_is_listed(name, &(struct text_vector){ret->items, earlier}))
            vector_push(ret, name);
    }
    return NULL;
}

struct error *parse_choice(const char *text, const char *const *names, size_t count, unsigned *ret)
{
    AUTO_VECTOR struct buffer choices = {0};
    for (unsigned i = 0; i < count; i++) {
        if (!names[i])
            continue;
        if (strcasecmp(text, names[i]) == 0) {
            *ret = i;
            return NULL;
        }
        buffer_printf(&choices, "%s%s", choices.count ? ", " : "", names[i]);
    }
    return error_usage("'%s' is not known; choose from %s", text, buffer_text(&choices));
}
