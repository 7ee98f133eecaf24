#include "render/number.h"

#include <math.h>

#include "base/quote.h"

// Below this, a number's millionths are computed to within a hundredth of one.
#define MAX_QUICK_REAL 1e8

// Like printf's %.6f, but several times faster. Values close to a tie still go to printf.
static void append_six_places(struct buffer *out, double value)
{
    double millionths = value * 1e6;
    bool is_in_range = !signbit(value) && value < MAX_QUICK_REAL;
    uint64_t rounded = is_in_range ? (uint64_t)(millionths + 0.5) : 0;
    if (!is_in_range || fabs(millionths - (double)rounded) > 0.48) {
        buffer_printf(out, "%.6f", value);
        return;
    }
    char digits[8], *next = write_decimal(buffer_room(out, NUMBER_ROOM), rounded / 1000000);
    write_eight_digits(digits, (uint32_t)(rounded % 1000000));
    *next = '.';
    buffer_end_at(out, mempcpy(next + 1, digits + 2, 6));
}

void append_plain_number(struct buffer *out, enum column_type type, struct cell cell)
{
    char *next = buffer_room(out, NUMBER_ROOM);
    if (type == COLUMN_DOUBLE) {
        buffer_end_at(out, write_double(next, cell.real));
    } else if (type == COLUMN_BOOLEAN) {
        buffer_append_text(out, cell.integer ? "true" : "false");
    } else if (type == COLUMN_ADDRESS) {
        buffer_end_at(out, write_hex(next, cell.integer));
    } else if (type == COLUMN_NUMBER) {
        buffer_printf(out, "%.17g", cell.real);
    } else if (column_is_real(type)) {
        // Six places keep a nanosecond in a column of milliseconds.
        append_six_places(out, cell.real);
        while (type != COLUMN_SECONDS && *vector_last(out) == '0' && vector_last(out)[-1] != '.')
            out->count--;
    } else {
        bool is_negative = type == COLUMN_INTEGER && (int64_t)cell.integer < 0;
        *next = '-';
        buffer_end_at(
            out, write_decimal(next + is_negative, is_negative ? -cell.integer : cell.integer));
    }
}

void append_plain_cell(struct buffer *out, enum column_type type, struct cell cell)
{
    if (column_is_string(type))
        (type == COLUMN_BYTES ? append_hex_bytes : escape_bytes_for_terminal)(out,
                                                                              cell_bytes(cell));
    else
        append_plain_number(out, type, cell);
}
