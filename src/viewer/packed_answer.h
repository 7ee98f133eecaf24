// An answer as an array of doubles, which the page reads in place:
//
//     the length of the array, and the error
//     the number of headlines, and each; the same for warnings
//     the number of tables, and for each: its name, omitted rows, rows and columns
//     for each column: its name, an `enum packed_type`, its flags, and its cells
//
// Text is the address of a NUL-terminated copy that lives as long as the packer. Null is NaN.
#pragma once

#include "base/string_pool.h"
#include "table/table.h"

// A column is text if any cell is, or if a double would not hold every digit of one.
enum packed_type {
    PACKED_NUMBER,
    PACKED_BOOLEAN,
    PACKED_TEXT,
};

// A zeroed packer is ready for use.
struct answer_packer {
    VECTOR(double) packed;
    struct string_pool texts;
    VECTOR(struct cell) cells; // Of one table, each with its type.
    struct buffer text;
};

void answer_packer_deinit(struct answer_packer *packer);
// `err` may be NULL. The result lasts until the next call.
const double *pack_answer(struct answer_packer *packer, const struct answer *answer,
                          const struct error *err);
