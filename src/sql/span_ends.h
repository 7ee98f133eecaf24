// People write the end of an activity or a wait as a.start_ns + a.duration_ns. SQLite tells a table
// only of comparisons with its columns, so a search for the spans around a moment would have no
// lower bound, and a join would be quadratic. The sum is therefore a hidden column too.
#pragma once

#include "base/bytes.h"

#define SPAN_TABLES "activities waits"
#define SPAN_START "start_ns"
#define SPAN_DURATION "duration_ns"
#define SPAN_END "end_ns"
#define SPAN_SUM SPAN_START " + " SPAN_DURATION

// Finds the next such sum from `*offset` on that is an operand of its own. `ret` becomes the
// statement with the hidden column in the sum's place, and `*offset` the position at which to
// continue in either text. Only SQLite can tell whether the table has that column.
bool replace_next_span_sum(const char *statement, size_t *offset, struct buffer *ret);
