// Names that a spreadsheet accepts for its sheets: at most 31 characters, none of []:*?/\, and no
// two the same in any letter case.
#pragma once

#include "base/string_pool.h"

// A zeroed struct has no names yet.
struct sheet_names {
    struct string_pool folded;
    struct arena arena;
};

void sheet_names_deinit(struct sheet_names *names);
// The legal and unused name nearest to `wanted`. It lives as long as `names`.
const char *sheet_names_add(struct sheet_names *names, const char *wanted);
