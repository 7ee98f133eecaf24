// A table's chart in a workbook.
#pragma once

#include <xlsxwriter.h>

#include "table/table.h"

// Bars for rows 1 to `last` of `sheet`, which are the largest.
lxw_chart *xlsx_chart_create(lxw_workbook *workbook, const struct table *table, const char *sheet,
                             lxw_row_t last);

// A chart holds a copy of the cells that it shows, for readers that do not recalculate. The library
// cannot make that from a streamed sheet, so every cell of those rows must be passed here, in
// order. The text is copied.
void xlsx_chart_cache_cell(lxw_chart *chart, size_t row, size_t column, lxw_series_data_point cell);
