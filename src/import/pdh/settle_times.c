// Works out how a log spells its dates, by trying each order on all of them.
#include <inttypes.h>

#include "base/numbers.h"
#include "import/pdh/sheet.h"
#include "import/pdh/time_zone.h"

#define MAX_CLOCK_OFFSETS_SIZE (4 * KIB) // Enough for decades of summer times.

// The log's times, read in one date order.
struct calendar {
    const struct sheet_row *refused; // The first row whose time cannot be read.
    int64_t first_ns, earliest_ns, latest_ns;
};

static struct calendar read_times(struct sheet *sheet, enum date_order order)
{
    struct calendar calendar = {.earliest_ns = INT64_MAX, .latest_ns = INT64_MIN};
    vector_for_each (row, &sheet->rows) {
        struct logged_time time;
        if (!read_logged_time(sheet_row_time(row), order, &time))
            return (struct calendar){row};
        row->ns = time.ns;
        sheet->times_are_utc = time.has_zone;
        calendar.earliest_ns = minimum(calendar.earliest_ns, time.ns);
        calendar.latest_ns = maximum(calendar.latest_ns, time.ns);
    }
    calendar.first_ns = sheet->rows.items[0].ns;
    return calendar;
}

static struct error *refuse_time(const struct sheet_row *row)
{
    if (is_minutes_and_seconds(sheet_row_time(row)))
        return error_failure("line %u: '%s' has lost its date and hour, as happens when Excel "
                             "saves a log; use the original, or format the column as yyyy-mm-dd "
                             "hh:mm:ss.000 before saving",
                             row->line, sheet_row_time(row));
    return error_failure("line %u: '%.60s' is no date and time, or not in the order of the "
                         "others; write it as 2024-01-31 23:59:59",
                         row->line, sheet_row_time(row));
}

static struct error *choose_order(struct sheet *sheet, enum date_order *ret)
{
    struct calendar months = read_times(sheet, DATES_MONTH_FIRST),
                    days = read_times(sheet, DATES_DAY_FIRST);
    if (months.refused && days.refused)
        return refuse_time(months.refused > days.refused ? months.refused : days.refused);
    *ret = months.refused ? DATES_DAY_FIRST : DATES_MONTH_FIRST;
    if (months.refused || days.refused)
        return NULL;

    const struct sheet_row *first = sheet->rows.items;
    int64_t by_months = months.latest_ns - months.earliest_ns,
            by_days = days.latest_ns - days.earliest_ns;
    // Windows puts the month first in every country.
    if (is_native_time(sheet_row_time(first)) && by_months <= by_days)
        return NULL;
    if (by_months != by_days)
        return error_failure("line %u: '%s' could have the month or the day first, which makes "
                             "the log %.1f or %.1f days long; say which with --dates mdy or "
                             "--dates dmy",
                             first->line, sheet_row_time(first), (double)by_months / DAY_NS,
                             (double)by_days / DAY_NS);
    if (months.first_ns != days.first_ns)
        sheet_note(sheet,
                   "'%s' in the log is taken to have the month first; --dates dmy would change "
                   "its date, but no time within it",
                   sheet_row_time(first));
    return NULL;
}

static uint32_t first_counter(const struct sheet_row *row)
{
    struct sheet_cell cell = {0};
    sheet_next_cell(row, &cell);
    return cell.counter;
}

static int by_time(const void *left, const void *right)
{
    const struct sheet_row *a = left, *b = right;
    return three_way(a->ns, b->ns) ?: three_way(a->line, b->line);
}

static void put_in_order(struct sheet *sheet)
{
    const struct sheet_row *rows = sheet->rows.items;
    for (size_t i = 1; i < sheet->rows.count; i++) {
        if (rows[i].ns < rows[i - 1].ns) {
            sheet_note(sheet,
                       "line %u of the log is earlier than the one before, so the rows were "
                       "sorted by time",
                       rows[i].line);
            vector_sort(&sheet->rows, by_time);
            break;
        }
    }
    for (size_t i = 1; i < sheet->rows.count; i++) {
        if (rows[i].ns == rows[i - 1].ns &&
            first_counter(&rows[i]) == first_counter(&rows[i - 1])) {
            sheet_note(sheet,
                       "lines %u and %u of the log have the same time; if a spreadsheet dropped "
                       "the seconds, use the original",
                       rows[i - 1].line, rows[i].line);
            break;
        }
    }
}

// Stores the UTC offsets, so that readers can show times as the log did.
static void list_clock_offsets(struct sheet *sheet, enum date_order order)
{
    AUTO_VECTOR struct buffer list = {0};
    int64_t last_s = INT64_MAX;
    vector_for_each (row, &sheet->rows) {
        struct logged_time shown;
        read_logged_time(sheet_row_time(row), order, &shown);
        int64_t offset_s = (shown.ns - row->ns) / (int64_t)NS_PER_SECOND;
        if (offset_s != last_s && list.count < MAX_CLOCK_OFFSETS_SIZE)
            buffer_printf(&list, "%s%" PRId64 ":%" PRId64, list.count ? " " : "",
                          row->ns - sheet->rows.items[0].ns, last_s = offset_s);
    }
    sheet->clock_offsets = arena_copy_text(&sheet->arena, buffer_text(&list));
}

struct error *sheet_settle_times(struct sheet *sheet, enum date_order order, const char *time_zone)
{
    if (order == DATES_UNKNOWN)
        TRY(choose_order(sheet, &order));
    const struct sheet_row *refused = read_times(sheet, order).refused;
    if (refused)
        return refuse_time(refused);
    bool is_local = !sheet->times_are_utc;
    if (is_local)
        TRY(sheet_settle_zone(sheet, time_zone));
    put_in_order(sheet);
    if (is_local)
        list_clock_offsets(sheet, order);
    return NULL;
}
