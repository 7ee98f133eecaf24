// Counters as PerfMon logs them: PDH-CSV or PDH-TSV, a column for each and a row for each frame.
#pragma once

#include <stdio.h>

#include "analysis/counters/frame.h"
#include "base/string_pool.h"

struct pdh_column {
    const char *path, *heading;
    bool awaited; // Not seen yet, so it may turn up in another letter case.
    double value;
};

struct pdh_log {
    char separator;
    const char *line_ending;
    struct counter_epoch epoch;
    FILE *out;

    // The remaining fields are private, and start zeroed.
    struct string_pool paths;
    struct id_vector places; // For each path: its column, from 1, or 0 for none.
    VECTOR(struct pdh_column) columns;
    long offset_seconds;
    struct text_vector left_out; // Paths that came too late for a column.
};

void pdh_log_deinit(struct pdh_log *log);
// Does nothing if the path has a column already.
void pdh_log_add_column(struct pdh_log *log, const struct counter_point *point,
                        const char *heading);
// Writes the header, which fixes the columns. Times are local, and keep the offset of time zero.
void pdh_log_begin(struct pdh_log *log);
void pdh_log_add(struct pdh_log *log, const struct counter_frame *frame);
