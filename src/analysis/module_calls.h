// Who calls into a module, and what time it causes in others.
#pragma once

#include "select/selection.h"

// Adds the table `module_calls`, with at most `top` rows in each direction; 0 is no limit. The time
// of the `in` rows equals that of the `self` rows plus that of the `out` rows.
MUST_CHECK struct error *add_module_calls(const struct selection *selection, const char *module,
                                          uint64_t top, struct answer *answer);
