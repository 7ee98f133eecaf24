#include "sql/table_scan.h"

void table_scan_init(struct table_scan *scan, const struct sql_table *table,
                     const struct id_vector *used, uint64_t first_ns, uint64_t last_ns)
{
    *scan = (struct table_scan){table,
                                used,
                                {first_ns, last_ns + 1, last_ns != UINT64_MAX},
                                table->parts.items,
                                table->parts.items + table->parts.count};
}

void table_scan_init_of_stack(struct table_scan *scan, const struct sql_table *table,
                              uint64_t stack_id, uint64_t frame_count)
{
    table_scan_init(scan, table, NULL, 0, UINT64_MAX);
    scan->part +=
        trace_of_stack(table->traces, stack_id, &scan->request.stack_id) - table->traces->all.items;
    scan->end = scan->part + 1;
    scan->request.frame_count = frame_count;
}

void table_scan_init_of_selection(struct table_scan *scan, const struct sql_table *table,
                                  const struct selection *selection)
{
    table_scan_init(scan, table, NULL, 0, UINT64_MAX);
    while (table->traces->all.items[scan->part->trace].model != selection->model)
        scan->part++;
    scan->end = scan->part + 1;
    scan->rows = table_open(scan->part->definition, selection, NULL);
}

void table_scan_deinit(struct table_scan *scan)
{
    row_cursor_destroyp(&scan->rows);
    error_destroy(scan->error);
    *scan = (struct table_scan){0};
}

static void open_part(struct table_scan *scan)
{
    const struct table_part *part = scan->part;
    scan->request.is_for_sql = true;
    scan->request.unread_columns = scan->used ? UINT64_MAX : 0;
    for (size_t i = 0; scan->used && i < scan->used->count; i++) {
        unsigned own = own_column(part, scan->used->items[i]);
        if (own)
            scan->request.unread_columns &=
                ~(UINT64_C(1) << minimum(own - 1, (unsigned)MAX_MASKED_COLUMN));
    }
    scan->rows = table_open(part->definition,
                            &scan->table->traces->all.items[part->trace].selection, &scan->request);
}

bool table_scan_next(struct table_scan *scan)
{
    if (scan->table->traces->is_cancelled)
        scan->error = scan->error ?: error_failure("interrupted");
    for (; !scan->error && scan->part < scan->end; scan->part++) {
        if (!scan->rows)
            open_part(scan);
        if (row_cursor_next(scan->rows)) {
            scan->count++;
            return true;
        }
        scan->error = take_pointer(scan->rows->error);
        row_cursor_destroy(take_pointer(scan->rows));
    }
    return false;
}
