#include "render/xlsx_chart.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "base/text.h"

lxw_chart *xlsx_chart_create(lxw_workbook *workbook, const struct table *table, const char *sheet,
                             lxw_row_t last)
{
    static const lxw_color_t colours[] = {0x0072b2, 0xe69f00, 0xcc79a7, 0xbbbbbb};
    lxw_col_t category = (lxw_col_t)table_find_column(table, table->chart.category);
    lxw_chart *chart = workbook_add_chart(
        workbook, table->chart.side_by_side ? LXW_CHART_BAR : LXW_CHART_BAR_STACKED);
    size_t count = 0;
    for (; count < ARRAY_COUNT(colours) && table->chart.values[count]; count++) {
        lxw_col_t column = (lxw_col_t)table_find_column(table, table->chart.values[count]);
        lxw_chart_series *series = chart_add_series(chart, NULL, NULL);
        chart_series_set_categories(series, sheet, 1, category, last, category);
        chart_series_set_values(series, sheet, 1, column, last, column);
        chart_series_set_name_range(series, sheet, 0, column);
        chart_series_set_fill(series, &(lxw_chart_fill){.color = colours[count]});
    }
    // The space keeps a title that starts with = from being taken for a formula.
    AUTO_FREE char *title = text_format(" %s, by %s", sheet, table->chart.category);
    chart_title_set_name(chart, title);
    chart_title_set_name_font(chart, &(lxw_chart_font){.size = 12});
    chart_axis_set_reverse(chart->y_axis);
    chart_axis_set_interval_unit(chart->y_axis, 1);
    chart_axis_set_crossing_max(chart->y_axis);
    chart_axis_major_gridlines_set_line(chart->x_axis, &(lxw_chart_line){.color = 0xdddddd});
    chart_axis_set_min(chart->x_axis, 0);
    chart_set_series_gap(chart, 40);
    chart_legend_set_position(chart, count > 1 ? LXW_CHART_LEGEND_BOTTOM : LXW_CHART_LEGEND_NONE);
    if (count == 1)
        chart_axis_set_name(chart->x_axis, table->chart.values[0]);

    return chart;
}

static void cache_in_range(lxw_series_range *range, size_t row, size_t column,
                           lxw_series_data_point cell)
{
    if (column != range->first_col || row < range->first_row || row > range->last_row)
        return;
    lxw_series_data_point *point = allocate(1, sizeof(*point));
    *point = cell;
    point->string = cell.is_string ? text_copy(cell.string) : NULL;
    STAILQ_INSERT_TAIL(range->data_cache, point, list_pointers);
    range->has_string_cache |= cell.is_string;
    range->num_data_points++;
}

void xlsx_chart_cache_cell(lxw_chart *chart, size_t row, size_t column, lxw_series_data_point cell)
{
    for (lxw_chart_series *series = STAILQ_FIRST(chart->series_list); series;
         series = STAILQ_NEXT(series, list_pointers)) {
        cache_in_range(series->title.range, row, column, cell);
        cache_in_range(series->categories, row, column, cell);
        cache_in_range(series->values, row, column, cell);
    }
}
