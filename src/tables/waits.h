// What a cursor of `wait_table` learns along the way.
#pragma once

#include "tables/definition.h"

// Whether the cursor has returned waits, and none of them had a stack.
bool wait_rows_lack_stacks(const struct row_cursor *rows);
