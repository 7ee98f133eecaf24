// Names a counter by Prometheus' rules: lower case, base units, and the unit last.
#pragma once

#include "counters/definition.h"

enum metric_shape {
    METRIC_GAUGE,        // STEM_UNIT
    METRIC_RATIO,        // STEM_ratio: the value over its base.
    METRIC_COUNTER,      // STEM_UNIT_total
    METRIC_COUNTER_PAIR, // STEM_UNIT_total and STEM_base_UNIT_total
    METRIC_SUMMARY,      // STEM_UNIT_sum and STEM_UNIT_count
};

struct metric_name {
    char *stem;       // Such as kerntide_memory_available.
    const char *unit; // Such as _bytes, or empty.
    enum metric_shape shape;
    double scale; // To the base unit, from one that the counter's name gives.
};

// Different counters can come to one name. With `is_tagged`, the stem ends in a hash of the
// counter's own name, as it always does if that has letters that Prometheus does not allow.
void metric_name_init(struct metric_name *name, const char *object,
                      const struct counter_definition *definition, bool is_tagged);
void metric_name_deinit(struct metric_name *name);
