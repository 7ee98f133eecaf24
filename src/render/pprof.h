// pprof's gzipped profile.proto, which `go tool pprof`, Pyroscope and Parca read.
#pragma once

#include <stdio.h>

#include "select/selection.h"

// Each sample has its count, then a value for each source. Its thread, process, service and
// container are labels. The model's target is the first comment, and `comments` may be NULL.
void pprof_encode(const struct selection *selection, bool with_inlined,
                  const struct text_vector *comments, struct buffer *out);
void render_pprof(const struct selection *selection, bool with_inlined, FILE *out);
