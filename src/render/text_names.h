// Fits functions' names into a terminal's columns. All text here is already safe for a terminal.
#pragma once

#include "base/fitted_names.h"
#include "table/column.h"

// Whether the column is named `function`, or has a name such as `other_function`.
bool column_holds_functions(const struct column *column);

// A `name_folder` that measures terminal columns, of which some characters take two.
name_folder append_name_in_columns;

// The functions below shorten the names in a text. The result can still be wider than `width`.

// "inner < outer"
void append_fitted_callers(struct buffer *out, const char *text, size_t width);
// "call 0x1040 <callee>"
void append_fitted_instruction(struct buffer *out, const char *text, size_t width);
// Shortens a command line to what distinguishes it: its program, and the names of its files.
void append_fitted_command(struct buffer *out, const char *text, size_t width);
// A name of `name_size` bytes, and more words.
void append_fitted_title(struct buffer *out, const char *text, size_t name_size, size_t width);
