// What `import` does, which `symbolize` does too when it is given a perf.data or an .etl.
#pragma once

#include "cli/trace_opener.h"

// Starts the opener, writes the trace, and says what that holds.
MUST_CHECK struct error *import_files(struct trace_opener *opener, const char *const *sources,
                                      size_t count, const char *destination);
