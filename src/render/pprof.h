// pprof's gzipped profile.proto, which `go tool pprof`, Pyroscope and Parca read.
#pragma once

#include <stdio.h>

#include "select/selection.h"

struct pprof_options {
    bool with_inlined;
    bool compresses_fast;        // At the price of a slightly larger profile.
    struct text_vector comments; // Written after the model's target.
};

// Each sample has its count, then a value for each source. Its thread, process, service and
// container are labels.
void pprof_encode(const struct selection *selection, struct pprof_options options,
                  struct buffer *out);
void render_pprof(const struct selection *selection, bool with_inlined, FILE *out);
