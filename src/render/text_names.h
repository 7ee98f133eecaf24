// Fits functions' names into a terminal's columns. All text here is already safe for a terminal.
#pragma once

#include "base/folded_name.h"
#include "base/string_pool.h"
#include "table/column.h"

// Whether it is `function`, or a kind of one, such as `other_function`.
bool column_holds_functions(const struct column *column);

// The cells of one such column, folded together so that different names look different. A zeroed
// one is empty.
struct fitted_names {
    struct string_pool cells, texts;
    VECTOR(struct fitted_name) names; // As the cells.
};

void fitted_names_deinit(struct fitted_names *names);
// A cell may start with its indentation.
void fitted_names_add(struct fitted_names *names, const char *cell);
// Once all cells are added.
void fitted_names_fold(struct fitted_names *names, size_t width);
// For a cell that was added, or is empty.
const char *fitted_names_get(const struct fitted_names *names, const char *cell);

// These fold the names in a text. The result can still be wider than `width`.

// "inner < outer"
void append_fitted_callers(struct buffer *out, const char *text, size_t width);
// "call 0x1040 <callee>"
void append_fitted_instruction(struct buffer *out, const char *text, size_t width);
// A name of `name_size` bytes, and more words.
void append_fitted_title(struct buffer *out, const char *text, size_t name_size, size_t width);
