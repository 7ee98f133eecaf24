// The timeline's spans, which say what each thread was doing, cut to the selection. --within can
// cut one span into several.
#pragma once

#include "model/timeline.h"
#include "select/selection.h"

// To initialise, zero the struct and set `selection`.
struct span_cutter {
    const struct selection *selection;
    const struct span *whole; // The span that is being cut into pieces, or NULL.
    size_t next_range;
    struct span span;
};

// These two functions return the kept pieces of one span, and then NULL. Each piece is valid until
// the next call.
const struct span *span_cutter_first(struct span_cutter *cutter, const struct span *whole);
const struct span *span_cutter_next(struct span_cutter *cutter);

struct selected_spans {
    struct span_cutter cutter;
    struct timeline timeline;
};

// `texts` gets the words that spans refer to. `spans` must not be moved.
void selected_spans_init(struct selected_spans *spans, const struct selection *selection,
                         struct string_pool *texts);
void selected_spans_deinit(struct selected_spans *spans);
// Returns NULL at the end. The span is valid until the next call.
const struct span *selected_spans_next(struct selected_spans *spans);
