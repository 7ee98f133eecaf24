#include "base/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "base/vector.h"

char *text_copy(const char *text)
{
    size_t size = strlen(text) + 1;
    return memcpy(reallocate(NULL, size, 1), text, size);
}

char *text_format_list(const char *format, va_list arguments)
{
    char *text;
    if (vasprintf(&text, format, arguments) < 0)
        out_of_memory(strlen(format));
    return text;
}

char *text_format(const char *format, ...)
{
    return text_format_variadic(format);
}

char *text_to_lower_case(char *text)
{
    for (char *letter = text; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    return text;
}

bool text_equal(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

bool text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text), suffix_length = strlen(suffix);
    return length >= suffix_length && text_equal(text + length - suffix_length, suffix);
}

bool text_is_among(const char *word, const char *words)
{
    size_t length = strlen(word);
    for (const char *end; *words; words = end + (*end == ' ')) {
        end = strchrnul(words, ' ');
        if ((size_t)(end - words) == length && strncasecmp(words, word, length) == 0)
            return true;
    }
    return false;
}

bool text_is_listed(const char *text, const struct text_vector *list)
{
    vector_for_each (listed, list)
        if (text_equal(*listed, text))
            return true;
    return false;
}

const char *path_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

struct short_text format_count(uint64_t count)
{
    char digits[24];
    int length = snprintf(digits, sizeof(digits), "%" PRIu64, count);
    struct short_text result = {0};
    char *out = result.text;
    for (int i = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0)
            *out++ = ',';
        *out++ = digits[i];
    }
    return result;
}

struct short_text format_size(uint64_t bytes)
{
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB"};
    size_t unit = 0;
    while (unit + 1 < ARRAY_COUNT(units) && bytes >> (10 * (unit + 1)))
        unit++;
    uint64_t scale = UINT64_C(1) << (10 * unit);
    struct short_text result;
    snprintf(result.text, sizeof(result.text), "%.*f %s", bytes % scale ? 1 : 0,
             (double)bytes / (double)scale, units[unit]);
    return result;
}

struct short_text format_duration(uint64_t ns)
{
    struct short_text result;
    if (ns >= NS_PER_SECOND)
        snprintf(result.text, sizeof(result.text), "%.2f s", seconds(ns));
    else
        snprintf(result.text, sizeof(result.text), "%.1f ms", milliseconds(ns));
    return result;
}

struct short_text format_nanoseconds(double ns)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    size_t unit = 0;
    for (; unit + 1 < ARRAY_COUNT(units) && fabs(ns) >= 999.5; unit++)
        ns /= 1000;
    struct short_text result;
    snprintf(result.text, sizeof(result.text),
             fabs(ns) >= 999.5 && fabs(ns) < 1e30 ? "%.0f %s" : "%.3g %s", ns, units[unit]);
    return result;
}

struct short_text format_hex(const uint8_t *bytes, size_t size)
{
    struct short_text result = {0};
    for (size_t i = 0; i < size && 2 * i + 2 < sizeof(result.text); i++)
        snprintf(result.text + 2 * i, 3, "%02x", bytes[i]);
    return result;
}
