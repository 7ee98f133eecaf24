// Sets the sources of a selection side by side, in any table.
//
// A report has a weight for each row and source. Each source then gets the columns
// `NAME percent`, `NAME samples`, and `NAME ms` or `NAME value`.
#pragma once

#include "analysis/source_accounts.h"

enum source_figure {
    SOURCE_PERCENT,
    SOURCE_SAMPLES,
    SOURCE_AMOUNT,
    COLUMNS_PER_SOURCE,
};

struct source_column {
    const struct model_source *source;
    enum source_status status;
    struct weight total; // The base of percentages: at first, all the source's selected samples.
};

struct source_columns VECTOR_OF(struct source_column);

// Makes a column for each source if `selection_spans_sources`, and otherwise one for all samples.
void source_columns_init(struct source_columns *columns, const struct selection *selection);
void source_columns_deinit(struct source_columns *columns);

// The index of a selected sample's source.
static inline size_t source_column_of(const struct selection *selection, size_t sample)
{
    // Only a damaged trace has samples of source 0.
    size_t source = selection->model->samples.source[sample];
    return source && selection_spans_sources(selection) ? source - 1 : 0;
}

// The largest percentage that any source has in one row.
double source_columns_top_percent(const struct source_columns *columns, const struct weight *row);

// Adds a row's last cells from `row`, which has a weight for each source, or is NULL for a blank
// row. In text they replace the row's other figures. An uncounted source's cells are null and
// hidden.
void source_columns_put(const struct source_columns *columns, const struct weight *row,
                        struct table *table);
