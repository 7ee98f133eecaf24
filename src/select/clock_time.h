// A time of day in --from or --to, such as 14:05, 14:05:30.5Z or 2026-03-01T14:05+01:00.
//
// Without a zone it is in the reader's own. Without a date it is the latest such time in the trace.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

// A zeroed one stands for none.
struct clock_time {
    const char *text;
    int year, month, day; // All 0 without a date.
    int hour, minute;
    uint64_t second_ns;
    bool has_zone;
    int zone_seconds; // East of Greenwich.
};

struct clock_span {
    uint64_t from_unix_ns, to_unix_ns;
};

// Whether the text is meant as one, and not as a length of time.
bool looks_like_clock_time(const char *text);
// `text` must outlive the result.
MUST_CHECK struct error *clock_time_parse(const char *text, struct clock_time *ret);

// Finds the two times for a trace that covers `whole`. One that is not given becomes 0 or
// UINT64_MAX. Fails if nothing of the trace lies between them.
MUST_CHECK struct error *clock_times_resolve(const struct clock_time *from,
                                             const struct clock_time *to, struct clock_span whole,
                                             struct clock_span *ret);
