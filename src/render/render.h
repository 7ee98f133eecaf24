// Writes answers in the formats that people and programs read. Each renderer reads a table through
// its row cursor, and stops pulling rows once a write fails. See `answer_take_error`.
#pragma once

#include <stdio.h>

#include "table/table.h"

// Headlines and tables. Lines are cut to `width` columns, unless that is 0. Warnings are left to
// the caller, as they belong on another stream.
void render_text(const struct answer *answer, size_t width, FILE *out);
// Every table, and the warnings.
void render_json(const struct answer *answer, FILE *out);
// The main table, as an object for each row.
void render_json_lines(const struct answer *answer, FILE *out);
// The main table.
void render_csv(const struct answer *answer, FILE *out);
// Every table, with its chart, and the headlines and warnings. The workbook goes to a temporary
// file, so that a failure leaves the output untouched.
MUST_CHECK struct error *render_xlsx(const struct answer *answer, int *ret_fd);
