// A log's parsed form, between its text and its trace. Only for this folder.
#pragma once

#include "base/string_pool.h"
#include "import/pdh/log.h"

struct sheet_cell {
    const char *text;
    uint32_t counter; // The counter's id in `paths`.
    uint32_t next_column;
};

struct sheet_header {
    const char *time_heading; // The heading of the times, which names their zone.
    const unsigned *counters; // Of each column; 0 if it is no counter's.
    uint32_t time_column, column_count;
};

// Keep this small: in a log of one counter, the rows take as much memory as the text.
struct sheet_row {
    const struct sheet_header *header;
    // The first `written_count` cells, as consecutive strings. A list of pointers would be too
    // large.
    const char *cells;
    uint32_t written_count, line;
    int64_t ns; // Once the times are settled.
};

struct sheet {
    struct buffer text; // The rows and cells point into this.
    char separator;
    struct string_pool paths;
    VECTOR(struct sheet_row) rows;
    VECTOR(enum decimal_mark) marks; // For each counter.
    bool times_are_utc;
    const char *clock_offsets; // For the property of that name, or NULL.
    struct text_vector notes;
    struct arena arena;
};

void sheet_deinit(struct sheet *sheet);
const char *sheet_row_time(const struct sheet_row *row);
// Moves `cell`, zeroed at first, to the row's next counter. False at the end.
bool sheet_next_cell(const struct sheet_row *row, struct sheet_cell *cell);
#define sheet_note(sheet, ...)                                                                     \
    vector_push(&(sheet)->notes, arena_format(&(sheet)->arena, __VA_ARGS__))

// The three steps. The first finds the rows and cells in `text`.
MUST_CHECK struct error *sheet_split(struct sheet *sheet);
// Gives each row its `ns`, and puts them in that order.
MUST_CHECK struct error *sheet_settle_times(struct sheet *sheet, enum date_order order,
                                            const char *time_zone);
// A part of `sheet_settle_times`: converts the rows from the log's wall clock to a continuous
// clock, which is UTC if the zone is known. `time_zone` may be NULL.
MUST_CHECK struct error *sheet_settle_zone(struct sheet *sheet, const char *time_zone);
// Fills in `marks`, with which every cell can then be read.
MUST_CHECK struct error *sheet_settle_numbers(struct sheet *sheet, enum decimal_mark given);
