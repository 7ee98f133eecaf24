// Assertions on a collection of counters.
#pragma once

#include <math.h>

#include "base/text.h"
#include "counters/query.h"
#include "support/harness.h"

static inline const struct counter_reading *
find_reading(const struct counter_collection *collection, const char *path)
{
    vector_for_each (reading, &collection->readings)
        if (text_equal(reading->counter->path, path))
            return reading;
    return NULL;
}

static inline const struct counter_reading *
need_reading(const struct counter_collection *collection, const char *path)
{
    const struct counter_reading *reading = find_reading(collection, path);
    if (!reading) {
        fail_msg("there is no %s", path);
        abort();
    }
    return reading;
}

static inline void assert_close(const char *path, bool is_known, double value, double expected)
{
    if (!is_known || fabs(value - expected) > 1e-9 * fabs(expected))
        fail_msg("%s is %.12g, not %.12g", path, is_known ? value : NAN, expected);
}

static inline void assert_value(const struct counter_collection *collection, const char *path,
                                double expected)
{
    const struct counter_reading *reading = need_reading(collection, path);
    assert_close(path, reading->has_value, reading->value, expected);
}

static inline void assert_raw(const struct counter_collection *collection, const char *path,
                              double expected)
{
    const struct counter_reading *reading = need_reading(collection, path);
    assert_close(path, reading->has_raw, reading->raw, expected);
}

static inline void assert_gap(const struct counter_collection *collection, const char *path)
{
    const struct counter_reading *reading = need_reading(collection, path);
    if (reading->has_value)
        fail_msg("%s is %.12g, not a gap", path, reading->value);
}
