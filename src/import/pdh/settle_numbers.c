// Works out a log's decimal mark, by trying each mark on all of its values. If the values disagree,
// as when a spreadsheet has changed only some columns, each column is decided separately.
#include <math.h>

#include "base/memory.h"
#include "import/pdh/sheet.h"

// A double's digits, in groups of three.
#define MANGLED_POINT_COUNT 4

struct place {
    size_t line;
    struct sheet_cell cell; // A NULL text means no place.
};

struct evidence {
    struct place against[DECIMAL_MARK_COUNT]; // The first value that a mark cannot read.
    struct place doubt; // The first value that the two marks read differently.
};

static void keep_first(struct place *kept, struct place place)
{
    if (place.cell.text && (!kept->cell.text || place.cell.text < kept->cell.text))
        *kept = place;
}

static const char *path_at(const struct sheet *sheet, struct place place)
{
    return sheet->paths.texts.items[place.cell.counter - 1];
}

static size_t count_points(const char *text)
{
    size_t count = 0;
    for (; *text; text++)
        count += *text == '.';
    return count;
}

static struct error *weigh(const struct sheet *sheet, struct place place, enum decimal_mark given,
                           struct evidence *evidence)
{
    const char *text = place.cell.text;
    double by_point, by_comma;
    bool point = read_logged_number(text, DECIMAL_POINT, &by_point);
    bool comma = read_logged_number(text, DECIMAL_COMMA, &by_comma);
    if (!point && !comma)
        return error_failure("line %zu: '%.60s', of %s, is no number; correct it, or leave the "
                             "cell empty for a gap",
                             place.line, text, path_at(sheet, place));
    if (!given && count_points(text) >= MANGLED_POINT_COUNT && !strchr(text, ','))
        return error_failure("line %zu: '%.60s' looks as if a spreadsheet took a decimal point for "
                             "thousands; use the original, or if it is right, add --decimal comma",
                             place.line, text);
    if (!point || !comma)
        keep_first(&evidence->against[point ? DECIMAL_COMMA : DECIMAL_POINT], place);
    else if (islessgreater(by_point, by_comma))
        keep_first(&evidence->doubt, place);
    return NULL;
}

static bool is_mixed(const struct evidence *evidence)
{
    return evidence->against[DECIMAL_POINT].cell.text && evidence->against[DECIMAL_COMMA].cell.text;
}

static struct error *refuse_mark(const struct sheet *sheet, struct place place)
{
    return error_failure("line %zu: '%.60s', of %s, does not have the decimal mark of the rest; "
                         "write all numbers with a point, or all with a comma",
                         place.line, place.cell.text, path_at(sheet, place));
}

// `may_be_native` says that nothing shows the log to have been changed.
static struct error *judge(const struct sheet *sheet, const struct evidence *evidence,
                           bool may_be_native, enum decimal_mark *mark)
{
    struct place point = evidence->against[DECIMAL_POINT], comma = evidence->against[DECIMAL_COMMA],
                 doubt = evidence->doubt;
    if (*mark)
        return evidence->against[*mark].cell.text ? refuse_mark(sheet, evidence->against[*mark])
                                                  : NULL;
    if (is_mixed(evidence))
        return refuse_mark(sheet, point.cell.text > comma.cell.text ? point : comma);
    *mark = point.cell.text ? DECIMAL_COMMA : DECIMAL_POINT;
    if (point.cell.text || comma.cell.text || !doubt.cell.text ||
        (may_be_native && !strchr(doubt.cell.text, ',')))
        return NULL;
    return error_failure("line %zu: the mark in '%s' could be for decimals or for thousands, and "
                         "no other value shows which; say what the decimal mark is, with --decimal "
                         "point or --decimal comma",
                         doubt.line, doubt.cell.text);
}

struct error *sheet_settle_numbers(struct sheet *sheet, enum decimal_mark given)
{
    size_t count = sheet->paths.texts.count;
    AUTO_FREE struct evidence *columns = allocate(count + 1, sizeof(*columns));
    vector_for_each (row, &sheet->rows) {
        for (struct sheet_cell cell = {0}; sheet_next_cell(row, &cell);) {
            TRY(weigh(sheet, (struct place){row->line, cell}, given, &columns[cell.counter]));
        }
    }
    struct evidence whole = {0};
    for (size_t id = 1; id <= count; id++) {
        keep_first(&whole.against[DECIMAL_POINT], columns[id].against[DECIMAL_POINT]);
        keep_first(&whole.against[DECIMAL_COMMA], columns[id].against[DECIMAL_COMMA]);
        keep_first(&whole.doubt, columns[id].doubt);
    }
    bool by_column = is_mixed(&whole);
    for (size_t id = 1; id <= count; id++) {
        enum decimal_mark *mark = vector_slot(&sheet->marks, id);
        *mark = given;
        TRY(judge(sheet, by_column ? &columns[id] : &whole, !by_column && sheet->separator != ';',
                  mark));
    }
    return NULL;
}
