// Reads a log's times as wall-clock times in some zone, and says how well they fit that zone.
#pragma once

#include "import/pdh/sheet.h"
#include "import/pdh/time_zone.h"

#define HOUR_NS (DAY_NS / 24)

// Rows that were logged under one heading.
struct clock_rows {
    struct sheet_row *items;
    size_t count;
    bool has_offset;
    int64_t offset_ns; // Local time less UTC, as the heading has it.
};

struct zone_fit {
    size_t skipped_line; // A time that never occurred in this zone. If set, the rest is invalid.
    // Each is the first line after a clock change of the zone, by what the log shows there.
    size_t shown_line;                     // The times jump by exactly the change.
    size_t denied_line;                    // The times continue evenly.
    size_t unclear_line;                   // The rows are too far apart to tell.
    bool is_paused;                        // The log pauses at an unclear change.
    bool goes_forward;                     // A shown change sets the clock forward.
    bool starts_at_offset, reaches_offset; // The offset is the heading's.
    size_t backward_steps;
    uint64_t digest;  // Equal for zones that give the same times.
    bool starts_late; // The first row is from the second pass through a repeated hour.
};

struct zone_fit wall_clock_fit(const struct clock_rows *rows, const struct time_zone *zone);
// Turns the times into UTC, in a zone that has no `skipped_line`.
void wall_clock_apply(const struct clock_rows *rows, const struct time_zone *zone);
