// The column that lists, for a row's function, the others that have the same code and may be the
// ones that ran. A table has it only if one of its rows needs it.
#pragma once

#include "model/model.h"
#include "table/table.h"

// A zeroed struct has no names.
struct other_names {
    const struct model *model;
    struct id_map functions;
};

void other_names_init(struct other_names *names, const struct model *model);
void other_names_deinit(struct other_names *names);
// Returns the function's other names, or NULL. The arguments must be from the model's pool, and a
// NULL `module` matches any.
const char *other_names_find(const struct other_names *names, const char *module,
                             const char *function);

#define OTHER_NAMES_COLUMN                                                                         \
    ((struct column){"other_names", COLUMN_TEXT, COLUMN_FOOTNOTE | COLUMN_OPTIONAL, "same code as"})

// Adds the column to a finished table in memory. Does nothing if the table has no column
// `function`.
void add_other_names(const struct model *model, struct table *table);
