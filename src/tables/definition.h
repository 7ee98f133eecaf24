// A trace as tables that describe their own columns, for SQL and for grouping by any column.
//
//     CLEANUP(row_cursor_destroyp) struct row_cursor *rows =
//         table_open(&sample_table, &selection, NULL);
//
// A table takes its rows from a selection, and makes a cell only when that is asked for. Those of
// samples, events, activities, waits and counter values hold no rows of their own. tables/catalog.h
// lists the tables of a trace.
#pragma once

#include "select/events.h"

#define MAX_MASKED_COLUMN 63

// What the reader of a table is after. A zeroed one asks for everything.
struct scan_request {
    // Bounds only let a table skip rows. It may give others too, so the reader still tests each.
    uint64_t from_ns, to_ns; // Of the column `time_column`. The second is just outside.
    bool has_to, has_tid;
    uint32_t tid;
    // A bit for each column that will not be read. The last stands for all from there on.
    uint64_t unread_columns;
    bool is_for_sql; // Its JSON is read by SQLite, which rounds no integer.

    // These decide which rows there are.
    const struct event_filter *events; // For tables of events and activities. May be NULL.
    // For tables of events, in place of that and of the bounds: the caller's own reader, or NULL.
    // If it has all starts, each activity is one row: its stop, with the fields that only its start
    // has.
    struct selected_events *source;
    // For `frames`. It may leave out those past the first `frame_count`.
    uint64_t stack_id, frame_count;
};

struct table_definition {
    const char *name, *description;
    unsigned parts; // Of the model, which must be loaded before the selection is made.
    const struct column *columns;
    size_t column_count;
    const char *time_column; // The one that bounds of time apply to, or NULL.
    bool is_in_time_order;   // No row has an earlier time there than the one before.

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
