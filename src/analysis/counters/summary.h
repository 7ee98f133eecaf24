// Each counter's last value, mean, extremes and outline, in a fixed amount of memory for each.
#pragma once

#include "analysis/counters/frame.h"
#include "base/string_pool.h"
#include "table/table.h"

#define OUTLINE_LENGTH 128

struct counter_series {
    const char *path;
    double last;                               // NaN if the latest frame has a gap, or lacks it.
    double mean, minimum, maximum;             // NaN until there is a value.
    uint64_t minimum_time_ns, maximum_time_ns; // Of the first reading that had each.
    double weight;
    uint64_t values, gaps;
    // The highest value of each stretch of frames, so that a spike stays in sight. NaN for none.
    float outline[OUTLINE_LENGTH];
};

// A zeroed summary is empty, and outlines the whole run.
struct counter_summary {
    bool scrolls;               // The outline is of the latest frames, one each.
    struct counter_epoch epoch; // For showing its times.
    uint64_t frames, first_ns, last_ns;
    size_t outline_length;
    uint64_t stretch, frames_in_stretch;
    struct string_pool paths;
    VECTOR(struct counter_series) series; // In the order of first appearance.
};

void counter_summary_deinit(struct counter_summary *summary);
void counter_summary_add(struct counter_summary *summary, const struct counter_frame *frame);
// Adds the table `summary`, which borrows the paths.
void counter_summary_tabulate(const struct counter_summary *summary, struct answer *answer);
