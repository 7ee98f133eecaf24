// The rows of a workbook's sheets, as SpreadsheetML in one temporary file.
//
// libxlsxwriter would allocate each cell, and print it in several calls of printf.
#pragma once

#include "base/bytes.h"
#include "base/error.h"

// The part of the file that has one sheet's rows.
struct xlsx_extent {
    uint64_t start, end;
};

struct xlsx_rows {
    int fd;
    struct buffer pending;
    uint64_t written;
    VECTOR(struct xlsx_extent) sheets;
    uint32_t row, column; // Of the next cell, from 0.
};

// Call `xlsx_rows_deinit` even if this fails.
MUST_CHECK struct error *xlsx_rows_init(struct xlsx_rows *rows);
void xlsx_rows_deinit(struct xlsx_rows *rows);

// A sheet has rows, and a row has cells from left to right. A style is the index of a format.
void xlsx_begin_sheet(struct xlsx_rows *rows);
void xlsx_begin_row(struct xlsx_rows *rows);
void xlsx_skip_cell(struct xlsx_rows *rows);
// `text` is UTF-8 without control characters.
void xlsx_put_text(struct xlsx_rows *rows, struct bytes text, uint32_t style);
// `value` is finite.
void xlsx_put_number(struct xlsx_rows *rows, double value, uint32_t style);
void xlsx_put_boolean(struct xlsx_rows *rows, bool value);
MUST_CHECK struct error *xlsx_end_row(struct xlsx_rows *rows);
MUST_CHECK struct error *xlsx_end_sheet(struct xlsx_rows *rows);
