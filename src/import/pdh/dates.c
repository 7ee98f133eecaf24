#include "import/pdh/dates.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#include "base/numbers.h"
#include "import/pdh/numbers.h"

#define SECONDS_PER_DAY 86400
#define FIRST_YEAR 1970
#define LAST_YEAR 2200
// A spreadsheet counts days from the end of 1899. These are 1970 and 2173.
#define SERIAL_OF_1970 25569
#define LAST_SERIAL 100000

struct date_field {
    int value, digits; // A month's name has no digits.
};

// In `shape`, 9 stands for a digit.
static bool has_shape(const char *text, const char *shape)
{
    for (; *shape; text++, shape++)
        if (*shape == '9' ? !isdigit((unsigned char)*text) : *text != *shape)
            return false;
    return !*text;
}

bool is_native_time(const char *text)
{
    return has_shape(text, "99/99/9999 99:99:99.999");
}

bool is_minutes_and_seconds(const char *text)
{
    return has_shape(text, "99:99.9") || has_shape(text, "99:99,9");
}

static struct date_field take_number(const char **text, int max_digits)
{
    struct date_field field = {0};
    for (; field.digits < max_digits && isdigit((unsigned char)**text); field.digits++)
        field.value = field.value * 10 + *(*text)++ - '0';
    return field;
}

static bool take_word(const char **text, const char *word)
{
    bool found = strncasecmp(*text, word, strlen(word)) == 0;
    *text += found ? strlen(word) : 0;
    return found;
}

// The number, from 1, of the English name that is there in full or in three letters; or 0.
static int take_name(const char **text, const char *const *names, int count)
{
    size_t length = 0;
    while (isalpha((unsigned char)(*text)[length]))
        length++;
    for (int i = 0; length >= 3 && i < count; i++) {
        if (strncasecmp(*text, names[i], length) == 0) {
            *text += length;
            return i + 1;
        }
    }
    return 0;
}

static bool take_date_fields(const char **text, struct date_field fields[3])
{
    static const char *const months[] = {"January",   "February", "March",    "April",
                                         "May",       "June",     "July",     "August",
                                         "September", "October",  "November", "December"};
    static const char *const weekdays[] = {"Monday", "Tuesday",  "Wednesday", "Thursday",
                                           "Friday", "Saturday", "Sunday"};
    take_name(text, weekdays, ARRAY_COUNT(weekdays));
    for (int i = 0; i < 3; i++) {
        *text += strspn(*text, " /.,-");
        fields[i] = take_number(text, i == 1 ? 2 : 4);
        if (!fields[i].digits && !(fields[i].value = take_name(text, months, ARRAY_COUNT(months))))
            return false;
    }
    return true;
}

static bool take_date(const char **text, enum date_order order, int64_t *ret_seconds)
{
    struct date_field fields[3];
    if (!take_date_fields(text, fields))
        return false;
    bool year_first = fields[0].digits == 4;
    // Every locale that writes 01.02.2024 puts the day first.
    bool dotted = fields[2].digits && (*text)[-fields[2].digits - 1] == '.';
    bool day_first =
        !fields[1].digits || (fields[0].digits && (dotted || order == DATES_DAY_FIRST));
    struct date_field year = fields[year_first ? 0 : 2];
    int month = fields[year_first || day_first].value;
    int day = fields[year_first ? 2 : !day_first].value;
    if (year.digits == 2)
        year.value += year.value < FIRST_YEAR % 100 ? 2000 : 1900;
    struct tm date = {.tm_year = year.value - 1900, .tm_mon = month - 1, .tm_mday = day};
    *ret_seconds = timegm(&date);
    // timegm() has normalised an impossible date, such as the 31st of February, so compare.
    return year.value >= FIRST_YEAR && year.value <= LAST_YEAR && date.tm_mon == month - 1 &&
           date.tm_mday == day;
}

static int64_t take_fraction_ns(const char **text)
{
    int64_t ns = 0;
    if (!take_word(text, ".") && !take_word(text, ","))
        return 0;
    for (int64_t unit = NS_PER_SECOND / 10; isdigit((unsigned char)**text); unit /= 10)
        ns += unit * (*(*text)++ - '0');
    return ns;
}

static void skip_spaces(const char **text)
{
    while (take_word(text, " ") || take_word(text, "\u202f") || take_word(text, "\u00a0"))
        continue;
}

static bool take_time_of_day(const char **text, int64_t *ret_ns)
{
    struct date_field hours = take_number(text, 2), minutes, whole = {0, 2};
    if (!hours.digits || !take_word(text, ":"))
        return false;
    minutes = take_number(text, 2);
    if (take_word(text, ":"))
        whole = take_number(text, 2);
    int64_t fraction_ns = take_fraction_ns(text);
    skip_spaces(text);
    bool is_afternoon = take_word(text, "PM") || take_word(text, "p.m.");
    if (is_afternoon || take_word(text, "AM") || take_word(text, "a.m.")) {
        if (hours.value > 12)
            return false;
        hours.value = hours.value % 12 + 12 * is_afternoon;
    }
    int64_t total = (hours.value * 60 + minutes.value) * 60 + whole.value;
    *ret_ns = total * (int64_t)NS_PER_SECOND + fraction_ns;
    return minutes.digits == 2 && whole.digits == 2 && hours.value < 24 && minutes.value < 60 &&
           whole.value <= 60;
}

static bool take_zone(const char **text, struct logged_time *time)
{
    skip_spaces(text);
    time->has_zone = take_word(text, "Z") || take_word(text, "UTC") || take_word(text, "GMT");
    int sign = take_word(text, "+") ? 1 : -take_word(text, "-");
    if (!sign)
        return true;
    struct date_field hours = take_number(text, 2);
    take_word(text, ":");
    int64_t minutes = hours.value * 60 + take_number(text, 2).value;
    time->ns -= sign * minutes * 60 * (int64_t)NS_PER_SECOND;
    time->has_zone = true;
    return hours.digits;
}

bool read_utc_offset(const char *text, int64_t *ret_ns)
{
    struct logged_time midnight = {0};
    bool is_whole = take_zone(&text, &midnight) && midnight.has_zone && !*text;
    *ret_ns = -midnight.ns;
    return is_whole && llabs(*ret_ns) < SECONDS_PER_DAY * (int64_t)NS_PER_SECOND;
}

static bool read_serial(const char *text, struct logged_time *ret)
{
    double days;
    if (!read_logged_number(text, strchr(text, ',') ? DECIMAL_COMMA : DECIMAL_POINT, &days) ||
        !(days >= SERIAL_OF_1970 && days < LAST_SERIAL))
        return false;
    int64_t ms = (int64_t)((days - SERIAL_OF_1970) * SECONDS_PER_DAY * 1000 + 0.5);
    *ret = (struct logged_time){ms * (int64_t)NS_PER_MS};
    return true;
}

bool read_logged_time(const char *text, enum date_order order, struct logged_time *ret)
{
    if (read_serial(text, ret))
        return true;
    int64_t day_seconds, ns = 0;
    if (!take_date(&text, order, &day_seconds))
        return false;
    // A spreadsheet may leave out midnight.
    text += strspn(text, " ,T");
    if (*text && !take_time_of_day(&text, &ns))
        return false;
    ret->ns = day_seconds * (int64_t)NS_PER_SECOND + ns;
    return take_zone(&text, ret) && !*text;
}
