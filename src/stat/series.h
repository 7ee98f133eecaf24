// The mean and spread of values that come one at a time. A zeroed series is empty.
#pragma once

#include <math.h>

#include "base/numbers.h"

struct series {
    uint64_t count, least, most;
    unsigned __int128 sum;
    double squared_deviations;
};

static inline double series_mean(const struct series *series)
{
    return series->count ? (double)series->sum / (double)series->count : 0;
}

// Exact however large the values are.
static inline uint64_t series_rounded_mean(const struct series *series)
{
    return series->count ? (uint64_t)((series->sum + series->count / 2) / series->count) : 0;
}

// By Welford's method, as a sum of squares would drown a small spread in a large count.
static inline void series_add(struct series *series, uint64_t value)
{
    double old_mean = series_mean(series);
    series->least = series->count ? minimum(series->least, value) : value;
    series->most = maximum(series->most, value);
    series->sum += value;
    if (series->count++)
        series->squared_deviations +=
            ((double)value - old_mean) * ((double)value - series_mean(series));
}

// The sample standard deviation, which needs two values.
static inline double series_standard_deviation(const struct series *series)
{
    return sqrt(maximum(series->squared_deviations, 0.0) / (double)(series->count - 1));
}
