// `kerntide symbolize` on a folder of periods.
#pragma once

#include "import/symbolize/symbolize.h"

// Replaces each finished period with its symbolized copy, and keeps no FILE.old, which --keep would
// never delete. `*ret` is the outcome of the period that gained the most.
MUST_CHECK struct error *symbolize_folder(const char *path, const struct symbolize_request *request,
                                          struct symbolize_outcome *ret);
