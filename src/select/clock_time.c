#include "select/clock_time.h"

#include <ctype.h>
#include <string.h>
#include <time.h>

#include "base/numbers.h"
#include "base/text.h"

#define HOUR_SECONDS 3600
// --from 23:50 --to 00:10 passes midnight, but --from 15:00 --to 14:00 is a slip.
#define MAX_SPAN_PAST_MIDNIGHT_NS (UINT64_C(12) * HOUR_SECONDS * NS_PER_SECOND)
#define FIRST_YEAR 1970
#define LAST_YEAR 2500

bool looks_like_clock_time(const char *text)
{
    return strchr(text, ':') || (isdigit((unsigned char)*text) && strchr(text, '-'));
}

// Each of these moves `*text` past what it reads, and is false if that is malformed.

static bool read_format(const char **text, const char *format, struct tm *parts)
{
    const char *rest = isdigit((unsigned char)**text) ? strptime(*text, format, parts) : NULL;
    *text = rest ?: *text;
    return rest;
}

static bool read_date(const char **text, struct clock_time *ret)
{
    struct tm parts = {0};
    if (!read_format(text, "%Y-%m-%d", &parts))
        return true;
    ret->year = parts.tm_year + 1900;
    ret->month = parts.tm_mon + 1;
    ret->day = parts.tm_mday;
    *text += **text && strchr("Tt ", **text);
    timegm(&parts);
    return ret->year >= FIRST_YEAR && ret->year <= LAST_YEAR && parts.tm_mday == ret->day;
}

static bool read_time(const char **text, struct clock_time *ret)
{
    struct tm parts = {0};
    bool has_seconds = read_format(text, "%H:%M:%S", &parts);
    if (!has_seconds && !read_format(text, "%H:%M", &parts))
        return ret->year && !**text;
    ret->hour = parts.tm_hour;
    ret->minute = parts.tm_min;
    ret->second_ns = (uint64_t)parts.tm_sec * NS_PER_SECOND;
    if (!has_seconds || (**text != '.' && **text != ','))
        return true;
    uint64_t unit_ns = NS_PER_SECOND;
    for (++*text; isdigit((unsigned char)**text); ++*text)
        ret->second_ns += (uint64_t)(**text - '0') * (unit_ns /= 10);
    return true;
}

static bool read_zone(const char **text, struct clock_time *ret)
{
    *text += **text == ' ';
    ret->has_zone = **text;
    if (!**text || text_is_among(*text, "Z UTC"))
        return true;
    char sign = *(*text)++;
    struct tm parts = {0};
    if ((sign != '+' && sign != '-') ||
        !(read_format(text, "%H:%M", &parts) || read_format(text, "%H%M", &parts) ||
          read_format(text, "%H", &parts)))
        return false;
    ret->zone_seconds = (sign == '-' ? -1 : 1) * (parts.tm_hour * HOUR_SECONDS + parts.tm_min * 60);
    return !**text;
}

struct error *clock_time_parse(const char *text, struct clock_time *ret)
{
    *ret = (struct clock_time){text};
    const char *rest = text;
    if (read_date(&rest, ret) && read_time(&rest, ret) && read_zone(&rest, ret))
        return NULL;
    return error_usage("'%s' is not a time of day; write one such as 14:05, 14:05:30Z or "
                       "2026-03-01T14:05, with a 24-hour clock",
                       text);
}

// When the clock shows `time`, `days` after the day of `near_unix_ns`, or on the time's own date.
static uint64_t occurrence(const struct clock_time *time, uint64_t near_unix_ns, int days)
{
    time_t near = (time_t)(near_unix_ns / NS_PER_SECOND) + time->zone_seconds;
    struct tm day = {0};
    (time->has_zone ? gmtime_r : localtime_r)(&near, &day);
    struct tm parts = {.tm_min = time->minute,
                       .tm_hour = time->hour,
                       .tm_mday = time->day ?: day.tm_mday + days,
                       .tm_mon = time->day ? time->month - 1 : day.tm_mon,
                       .tm_year = time->day ? time->year - 1900 : day.tm_year,
                       .tm_isdst = -1};
    time_t seconds = time->has_zone ? timegm(&parts) - time->zone_seconds : mktime(&parts);
    return seconds < 0 ? 0 : (uint64_t)seconds * NS_PER_SECOND + time->second_ns;
}

// The latest within the trace, or else the nearest to it.
static uint64_t place_in(const struct clock_time *time, struct clock_span whole)
{
    int days = occurrence(time, whole.to_unix_ns, 0) <= whole.to_unix_ns ? 0 : -1;
    uint64_t before_ns = occurrence(time, whole.to_unix_ns, days);
    uint64_t after_ns = occurrence(time, whole.to_unix_ns, days + 1);
    if (time->day || before_ns >= whole.from_unix_ns)
        return before_ns;
    return whole.from_unix_ns - before_ns < after_ns - whole.to_unix_ns ? before_ns : after_ns;
}

static struct short_text format_local(uint64_t unix_ns)
{
    struct short_text result = {""};
    struct tm parts;
    if (localtime_r(&(time_t){(time_t)(unix_ns / NS_PER_SECOND)}, &parts))
        strftime(result.text, sizeof(result.text), "%F %T %z", &parts);
    return result;
}

struct error *clock_times_resolve(const struct clock_time *from, const struct clock_time *to,
                                  struct clock_span whole, struct clock_span *ret)
{
    *ret = (struct clock_span){from->text ? place_in(from, whole) : 0,
                               to->text ? place_in(to, whole) : UINT64_MAX};
    if (from->text && to->text && to->day && !from->day) {
        ret->from_unix_ns = occurrence(from, ret->to_unix_ns, 0);
        if (ret->from_unix_ns >= ret->to_unix_ns)
            ret->from_unix_ns = occurrence(from, ret->to_unix_ns, -1);
    } else if (from->text && to->text && !to->day) {
        ret->to_unix_ns = occurrence(to, ret->from_unix_ns, 0);
        uint64_t next_ns = occurrence(to, ret->from_unix_ns, 1);
        if (ret->to_unix_ns <= ret->from_unix_ns &&
            next_ns - ret->from_unix_ns <= MAX_SPAN_PAST_MIDNIGHT_NS)
            ret->to_unix_ns = next_ns;
    }
    if (ret->to_unix_ns <= ret->from_unix_ns)
        return error_usage("--to is not after --from; for a longer span past midnight, give dates, "
                           "as in 2026-03-01T14:05");
    if (ret->from_unix_ns <= whole.to_unix_ns && ret->to_unix_ns > whole.from_unix_ns)
        return NULL;
    return error_failure("the trace runs from %s to %s; choose a time between those",
                         format_local(whole.from_unix_ns).text,
                         format_local(whole.to_unix_ns).text);
}
