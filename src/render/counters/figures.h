// The values and times of counters, as text.
#pragma once

#include "analysis/counters/summary.h"
#include "base/text.h"

// The next two functions do not accept a gap, which is NaN.

// Has enough digits to read back as the same double.
struct short_text exact_figure(double value);
// In at most FIGURE_WIDTH columns: 12.34, 56789, 1.234G.
struct short_text brief_figure(double value);
#define FIGURE_WIDTH 8

// 2024-01-31T23:59:59.000Z, without the Z if the zone is not known.
struct short_text clock_text(struct counter_epoch epoch, uint64_t time_ns);
// A time within the summary: "12.5 s", or on a log's own clock, with as much of the date as varies.
struct short_text moment_text(const struct counter_summary *summary, uint64_t time_ns);
