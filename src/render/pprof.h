// pprof's gzipped profile.proto, which `go tool pprof`, Pyroscope and Parca read.
#pragma once

#include <stdio.h>

#include "select/selection.h"

// Each sample has its count, then a value for each source. Threads and processes are labels.
void render_pprof(const struct selection *selection, bool with_inlined, FILE *out);
