// Strings. Functions that return `char *` give the caller a new one to free.
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

char *text_copy(const char *text);
PRINTF_LIKE(1) char *text_format(const char *format, ...);
__attribute__((format(printf, 1, 0))) char *text_format_list(const char *format, va_list arguments);

// Formats the variable arguments of the calling function, whose last named parameter is `format`.
#define text_format_variadic(format)                                                               \
    ({                                                                                             \
        va_list arguments_;                                                                        \
        va_start(arguments_, format);                                                              \
        char *formatted_ = text_format_list(format, arguments_);                                   \
        va_end(arguments_);                                                                        \
        formatted_;                                                                                \
    })

// Converts ASCII letters in place, and returns `text`.
char *text_to_lower_case(char *text);

bool text_equal(const char *a, const char *b);
bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);
// Whether `word` is one of the space-separated `words`, in any letter case.
bool text_is_among(const char *word, const char *words);
struct text_vector;
bool text_is_listed(const char *text, const struct text_vector *list);
// What follows the last slash.
const char *path_base_name(const char *path);

// Returned by value, so that it can be used within one call: printf("%s", format_count(n).text).
struct short_text {
    char text[48];
};

struct short_text format_count(uint64_t count);                  // 12,345
struct short_text format_size(uint64_t bytes);                   // 1.5 MiB
struct short_text format_duration(uint64_t ns);                  // 2.31 s, 4.2 ms
struct short_text format_nanoseconds(double ns);                 // To three digits: 71.1 us, 5 ms
struct short_text format_hex(const uint8_t *bytes, size_t size); // At most the first 23 bytes.

static inline const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}
