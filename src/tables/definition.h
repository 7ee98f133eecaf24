// A trace as tables that describe their own columns, for SQL and for grouping by any column.
//
//     CLEANUP(row_cursor_destroyp) struct row_cursor *rows =
//         table_open(&sample_table, &selection, NULL);
//
// A table takes its rows from a selection, and makes a cell only on request. The tables of samples,
// events, activities, waits and counter values store no rows. tables/catalog.h lists the tables of
// a trace.
#pragma once

#include "select/events.h"

#define MAX_MASKED_COLUMN 63

// The rows and columns that a reader wants. A zeroed request asks for everything.
struct scan_request {
    // Bounds are hints: a table may return rows outside them, so the reader still tests each row.
    uint64_t from_ns, to_ns; // Bounds on `time_column`. `to_ns` is exclusive.
    bool has_to, has_tid;
    uint32_t tid;
    // A bit for each column that will not be read. The last bit covers all later columns too.
    uint64_t unread_columns;
    bool is_for_sql; // JSON cells go to SQLite, which does not round large integers.

    // Unlike the bounds, the fields below decide which rows exist.
    const struct event_filter *events; // For tables of events and activities. May be NULL.
    // For tables of events: the caller's own reader, which replaces `events` and the bounds, or
    // NULL. If it has all starts, each activity is one row: the stop, plus the start's extra
    // fields.
    struct selected_events *source;
    // For the table `frames`, which may leave out frames past the first `frame_count`.
    uint64_t stack_id, frame_count;
};

struct table_definition {
    const char *name, *description;
    unsigned parts; // The model's parts to load before making the selection.
    const struct column *columns;
    size_t column_count;
    const char *time_column; // The column that time bounds apply to, or NULL.
    bool is_in_time_order;   // Whether the rows are sorted by `time_column`.

    // Its cursor is `scan_size` zeroed bytes that start with a `struct scan`.
    size_t scan_size;
    void (*init)(struct row_cursor *rows); // May be NULL, as may `deinit`.
    enum row_step (*next)(struct row_cursor *rows);
    struct cell (*cell)(struct row_cursor *rows, size_t column);
    void (*deinit)(struct row_cursor *rows);
};

// The table and the selection must outlive the cursor. `request` may be NULL.
struct row_cursor *table_open(const struct table_definition *table,
                              const struct selection *selection,
                              const struct scan_request *request);

extern const struct table_definition sample_table, event_table, activity_table, wait_table,
    counter_value_table, process_table, thread_table, module_table, interrupt_table,
    interrupt_run_table, probe_table, loss_table, frame_table;
