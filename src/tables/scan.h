// What the tables' cursors have in common.
#pragma once

#include "select/sample_cells.h"
#include "tables/definition.h"

struct scan {
    struct row_cursor rows;
    const struct table_definition *table;
    const struct selection *selection;
    const struct model *model;
    struct scan_request request;
    size_t next; // For a table that walks a list: one past the index of the current row.
};

// What a column's cells depend on: see `keys` in `struct row_cursor`.
enum {
    KEY_THREAD = 1,
    KEY_TYPE,  // Of an event; or a source, a counter or a handler.
    KEY_STACK, // Or a frame.
};

#define TABLE_COLUMNS(array) .columns = (array), .column_count = ARRAY_COUNT(array)
// clang-format off
#define DESCRIBED(name, type, sentence, ...) {name, type, .description = sentence, __VA_ARGS__}

// In the order of `enum thread_column`.
#define THREAD_COLUMNS                                                                             \
    DESCRIBED("pid", COLUMN_ID, "The id of the process.", .key = KEY_THREAD),                      \
    DESCRIBED("tid", COLUMN_ID, "The id of the thread.", .key = KEY_THREAD),                       \
    DESCRIBED("process", COLUMN_TEXT, "The name of the process.", .key = KEY_THREAD),              \
    DESCRIBED("thread", COLUMN_TEXT, "The name of the thread.", .key = KEY_THREAD)
#define HANDLER_COLUMNS                                                                            \
    DESCRIBED("kind", COLUMN_TEXT, "The kind of handler: irq or softirq."),                        \
    DESCRIBED("module", COLUMN_TEXT, "The kernel module that the handler is in."),                 \
    DESCRIBED("irq", COLUMN_ID, "The number of a device's interrupt."),                            \
    DESCRIBED("name", COLUMN_TEXT, "The name of the handler.")
#define POOL_COLUMN                                                                                \
    DESCRIBED("pool", COLUMN_TEXT, "The name of the thread, with * for each number: worker-*.",    \
              .key = KEY_THREAD)
#define STACK_ID_COLUMN                                                                            \
    DESCRIBED("stack_id", COLUMN_ID, "Its stack, for frames(), folded() and on_stack().")
// clang-format on

static inline bool scan_wants_time(const struct scan *scan, uint64_t time_ns)
{
    return time_ns >= scan->request.from_ns &&
           (!scan->request.has_to || time_ns < scan->request.to_ns);
}

static inline bool scan_wants_thread(const struct scan *scan, uint32_t thread)
{
    return !scan->request.has_tid || scan->model->threads.items[thread].tid == scan->request.tid;
}

static inline bool scan_reads(const struct scan *scan, size_t column)
{
    return !(scan->request.unread_columns >> minimum(column, (size_t)MAX_MASKED_COLUMN) & 1);
}

// Returns a shallow copy of the selection, cut to the request's time bounds. Do not free it.
struct selection scan_bounded_selection(const struct scan *scan);
