// Rows that are pulled one at a time, from a table in memory or from whatever makes them as it
// goes.
//
// A source embeds a `struct row_cursor` as its first member. A cell is made only when it is asked
// for, so a reader pays for the columns that it reads:
//
//     while (row_cursor_next(rows))
//         total += row_cursor_cell(rows, column).integer;
//     TRY(take_pointer(rows->error));
#pragma once

#include "base/error.h"
#include "table/column.h"

enum row_step {
    ROW_END, // Also after an error.
    ROW_READY,
    ROW_PAUSE, // A live source has no row yet, and may block next time: show the rows so far.
};

#define ROW_KEY_COUNT 5

struct row_cursor {
    const struct column *columns;
    size_t column_count;
    // Moves to the next row; the first call moves to the first. Never called after ROW_END.
    enum row_step (*next)(struct row_cursor *rows);
    // Returns a cell of the current row, in any order. Text is valid until the next `next` or
    // `cell`.
    struct cell (*cell)(struct row_cursor *rows, size_t column);
    void (*destroy)(struct row_cursor *rows); // Frees the source too. May be NULL.
    struct error *error;                      // Why `next` ended early, until someone takes it.
    // Optional cache keys. Rows with the same non-zero `keys[K]` have the same cells in the columns
    // whose `key` is K, so a renderer formats those cells once. K starts at 1.
    uint64_t keys[ROW_KEY_COUNT];
    // Optional fast path: appends the cell of a COLUMN_APPENDS column, which is JSON and never
    // null, without a copy. For CSV, each quote is doubled.
    void (*append_json)(struct row_cursor *rows, size_t column, bool for_csv, struct buffer *out);

    uint64_t limit; // Set by the reader: the most rows to give, or 0 for all.
    uint64_t count; // Of rows given so far.
    bool has_ended;
    bool is_cut; // The limit left rows out.
};

static inline enum row_step row_cursor_step(struct row_cursor *rows)
{
    enum row_step step = rows->has_ended ? ROW_END : rows->next(rows);
    if (step == ROW_READY && rows->limit && rows->count == rows->limit) {
        rows->is_cut = true;
        step = ROW_END;
    }
    rows->count += step == ROW_READY;
    rows->has_ended = step == ROW_END;
    return step;
}

// Like `row_cursor_step`, but retries after a pause. Returns false at the end.
static inline bool row_cursor_next(struct row_cursor *rows)
{
    enum row_step step;
    while ((step = row_cursor_step(rows)) == ROW_PAUSE)
        continue;
    return step == ROW_READY;
}

static inline struct cell row_cursor_cell(struct row_cursor *rows, size_t column)
{
    return rows->cell(rows, column);
}

// The column's index, or -1.
int row_cursor_find_column(const struct row_cursor *rows, const char *name);
void row_cursor_destroy(struct row_cursor *rows);
DEFINE_DESTROYP(row_cursor)
