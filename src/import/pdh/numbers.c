#include "import/pdh/numbers.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/numbers.h"
#include "base/text.h"

#define MINUS_SIGN "\u2212"
#define DIGITS "0123456789"
#define GROUP_SIZE 3
#define MAX_NUMBER_LENGTH 400

static bool is_missing(const char *text)
{
    if (!*text || text_is_among(text, "- NA N/A NaN -nan null None inf -inf"))
        return true;
    // A spreadsheet's errors are in its own language: #DIV/0!, #WERT!, #N/A. LibreOffice also has
    // Err:502. A row of ### is a number that did not fit its column.
    if ((*text == '#' && !isdigit((unsigned char)text[1])) || text_starts_with(text, "Err:"))
        return true;
    // Microsoft's C library writes 1.#INF, -1.#IND and -nan(ind).
    text += *text == '-';
    return text_starts_with(text, "1.#") || text_starts_with(text, "nan(");
}

// The length of the mark between thousands that `text` starts with, or 0.
static size_t grouping_length(const char *text, char decimal)
{
    static const char *const marks[] = {",", ".", " ", "'", "\u00a0", "\u202f", "\u2019"};
    for (size_t i = 0; *text && *text != decimal && i < ARRAY_COUNT(marks); i++)
        if (text_starts_with(text, marks[i]))
            return strlen(marks[i]);
    return 0;
}

// Copies the digits before the decimal mark. Thousands must be grouped properly, since that is what
// tells 1,5 and 0,125 from 1,500. India groups the higher digits in twos.
static bool copy_whole_part(const char **text, char decimal, char **out)
{
    bool can_be_grouped = **text != '0';
    for (size_t group = 0;; group++) {
        size_t digits = strspn(*text, DIGITS);
        *out = mempcpy(*out, *text, digits);
        *text += digits;
        size_t mark = grouping_length(*text, decimal);
        if (!mark)
            return !group || digits == GROUP_SIZE;
        if (!can_be_grouped || digits > GROUP_SIZE || digits < (group ? 2 : 1))
            return false;
        *text += mark;
    }
}

static bool read_digits(const char *text, char decimal, double *ret)
{
    char plain[MAX_NUMBER_LENGTH + 1], *out = plain, *end;
    if (strlen(text) > MAX_NUMBER_LENGTH)
        return false;
    if (*text == '-' || text_starts_with(text, MINUS_SIGN)) {
        *out++ = '-';
        text += *text == '-' ? 1 : strlen(MINUS_SIGN);
    } else if (*text == '+') {
        text++;
    }
    if (!copy_whole_part(&text, decimal, &out))
        return false;
    if (*text == decimal) {
        *out++ = '.';
        text++;
    }
    if (text[strspn(text, DIGITS "eE+-")])
        return false;
    stpcpy(out, text);
    *ret = strtod(plain, &end);
    return end != plain && !*end && isfinite(*ret);
}

bool read_logged_number(const char *text, enum decimal_mark mark, double *ret)
{
    if (read_digits(text, mark == DECIMAL_COMMA ? ',' : '.', ret))
        return true;
    *ret = NAN;
    return is_missing(text);
}
