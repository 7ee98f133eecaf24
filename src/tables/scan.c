#include "tables/scan.h"

#include "base/memory.h"

static void destroy(struct row_cursor *rows)
{
    const struct table_definition *table = ((struct scan *)rows)->table;
    if (table->deinit)
        table->deinit(rows);
    free(rows);
}

struct row_cursor *table_open(const struct table_definition *table,
                              const struct selection *selection, const struct scan_request *request)
{
    struct scan *scan = allocate(1, table->scan_size);
    *scan = (struct scan){{table->columns, table->column_count, table->next, table->cell, destroy},
                          table,
                          selection,
                          selection->model,
                          request ? *request : (struct scan_request){0}};
    if (table->init)
        table->init(&scan->rows);
    return &scan->rows;
}

struct selection scan_bounded_selection(const struct scan *scan)
{
    const struct scan_request *request = &scan->request;
    struct selection bounded = *scan->selection;
    bounded.from_ns = maximum(bounded.from_ns, request->from_ns);
    bounded.to_ns = minimum(bounded.to_ns, request->has_to ? request->to_ns : UINT64_MAX);
    bounded.narrows |= request->from_ns || request->has_to ? NARROWS_TIME : 0;
    return bounded;
}
