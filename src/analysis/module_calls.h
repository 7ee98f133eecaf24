// Who calls into a module, and what time it causes in others.
#pragma once

#include "select/selection.h"

// Adds the table `module_calls`, with at most `top` rows in each direction; 0 is no limit. The time
// that comes `in` is exactly that spent in the module it`self`, plus that which goes `out`.
MUST_CHECK struct error *add_module_calls(const struct selection *selection, const char *module,
                                          uint64_t top, struct answer *answer);
