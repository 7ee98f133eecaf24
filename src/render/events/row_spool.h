// Rows that wait in a temporary file, for a table that is too long to keep in memory. They are
// written once, and then read once, in order.
#pragma once

#include "base/error.h"
#include "table/table.h"

struct row_spool *row_spool_create(void);
void row_spool_destroy(struct row_spool *spool);
DEFINE_DESTROYP(row_spool)

// A table may gain columns until it is read, so a negative `column` counts from its right: -1 is
// the last. Text is copied, and becomes a number if its column ends up with such a type.
void row_spool_put(struct row_spool *spool, int column, enum column_type type, struct cell cell);
void row_spool_end_row(struct row_spool *spool);
// Whether rows have been lost. Reading says why.
bool row_spool_has_failed(const struct row_spool *spool);

// Makes its rows those of `table`, which takes it over, and must have all its columns.
void row_spool_stream(struct row_spool *spool, struct table *table);
