// Times as Windows logs them, and as a spreadsheet or a script writes them again.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// How to read 01/02/2024. A date that starts with its year, or names its month, is unambiguous.
enum date_order {
    DATES_UNKNOWN,
    DATES_MONTH_FIRST,
    DATES_DAY_FIRST,
    DATE_ORDER_COUNT,
};

struct logged_time {
    int64_t ns;    // Since 1970: in UTC if the time has a zone, or else on the log's own clock.
    bool has_zone; // The text ends in Z, or an offset.
};

// False if `text` is no date and time in this order.
bool read_logged_time(const char *text, enum date_order order, struct logged_time *ret);
// Reads +01:00, UTC-5 or UTC, as local time less UTC.
bool read_utc_offset(const char *text, int64_t *ret_ns);
// Whether `text` has exactly the form that Windows writes: 01/31/2024 23:59:59.000.
bool is_native_time(const char *text);
// Whether `text` has the form 59:59.0, which is all that Excel keeps of a native time.
bool is_minutes_and_seconds(const char *text);
