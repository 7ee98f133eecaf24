// Each function's own time, and its time with all that it calls.
#pragma once

#include "analysis/call_table.h"

// Adds the table `samples`, the largest total first. A sample counts once in the total of each
// function on its stack, however often the function is there.
struct table *add_inclusive_table(const struct selection *selection, bool with_inlined,
                                  uint64_t top, struct answer *answer);
