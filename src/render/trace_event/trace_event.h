// The Trace Event format's JSON, which Perfetto, Chrome's about:tracing and speedscope read.
#pragma once

#include <stdio.h>

#include "select/selection.h"

// A track for each thread, on which runs of samples with the same frames are nested slices.
// Events and counters are there too.
void render_trace_event(const struct selection *selection, bool with_inlined, FILE *out);
