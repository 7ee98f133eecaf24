// Reads a log's times as those of a wall clock in some zone, and says how well they suit it.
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
    size_t skipped_line; // Its time never was in this zone. The rest is then void.
    // The first line after a change of the zone's clocks, for each thing that the log can say of
    // one.
    size_t shown_line;                     // Its times jump by just that much.
    size_t denied_line;                    // They run on evenly.
    size_t unclear_line;                   // Its rows are too far apart to tell.
    bool is_paused;                        // At a change that is unclear.
    bool goes_forward;                     // At a change that is shown.
    bool starts_at_offset, reaches_offset; // That of the heading.
    size_t backward_steps;
    uint64_t digest;  // Equal for zones that give the same times.
    bool starts_late; // The first row is from the second pass through a repeated hour.
};

struct zone_fit wall_clock_fit(const struct clock_rows *rows, const struct time_zone *zone);
// Turns the times into UTC, in a zone that has no `skipped_line`.
void wall_clock_apply(const struct clock_rows *rows, const struct time_zone *zone);
