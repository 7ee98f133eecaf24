// The names in one column, folded together so that different names look different.
#pragma once

#include "base/folded_name.h"
#include "base/string_pool.h"

typedef void name_folder(struct buffer *out, const char *name, size_t width,
                         const struct name_differences *differences);

// A zeroed struct is an empty set.
struct fitted_names {
    name_folder *append; // NULL if widths count characters.
    struct string_pool cells, texts;
    VECTOR(struct fitted_name) names; // Parallel to `cells`.
};

void fitted_names_deinit(struct fitted_names *names);
// A cell may start with its indentation.
void fitted_names_add(struct fitted_names *names, const char *cell);
// Call this after all cells are added.
void fitted_names_fold(struct fitted_names *names, size_t width);
// Returns the folded text of `cell`, which must have been added or be empty.
const char *fitted_names_get(const struct fitted_names *names, const char *cell);
