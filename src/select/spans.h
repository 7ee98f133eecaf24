// What the selected threads were doing: the timeline's spans, cut to the selection.
// --within can cut one into several.
#pragma once

#include "model/timeline.h"
#include "select/selection.h"

// Zeroed, with its selection set, it has no span.
struct span_cutter {
    const struct selection *selection;
    const struct span *whole; // That is being cut into pieces, or NULL.
    size_t next_range;
    struct span span;
};

// These give the pieces of one span that are kept, and then NULL. Each lasts until the next call.
const struct span *span_cutter_first(struct span_cutter *cutter, const struct span *whole);
const struct span *span_cutter_next(struct span_cutter *cutter);

struct selected_spans {
    struct span_cutter cutter;
    struct timeline timeline;
};

// `texts` gets the words that spans refer to. It must not be moved.
void selected_spans_init(struct selected_spans *spans, const struct selection *selection,
                         struct string_pool *texts);
void selected_spans_deinit(struct selected_spans *spans);
// It lasts until the next call. NULL at the end.
const struct span *selected_spans_next(struct selected_spans *spans);
