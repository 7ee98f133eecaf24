// What `import` does, which `symbolize` does too when it is given a perf.data.
#pragma once

#include "cli/trace_opener.h"

// Starts the opener, writes the trace, and says what that holds.
MUST_CHECK struct error *import_file(struct trace_opener *opener, const char *source,
                                     const char *destination);
