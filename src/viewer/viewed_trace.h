// A trace in a page: its model, and what has been worked out from it so far.
//
// A view asks many questions about one selection, and a drag changes only the selection. Data that
// no selection changes is built once, on first use, and the rest is cached for a few questions.
#pragma once

#include "model/timeline.h"
#include "select/selection.h"
#include "viewer/cache.h"

struct viewed_trace {
    struct bytes bytes;
    struct model *model; // NULL until it is opened.
    struct kept_spans spans;
    struct event_index *events;
    struct cache selections, shapes, profiles, listings, tracks, paths;
};

// A zeroed list is empty.
struct viewed_traces {
    VECTOR(struct viewed_trace *) all;
    struct cache trees;       // Kept here, as a comparison's tree spans several traces.
    struct string_pool names; // Function names, with the same ids for every trace.
};

void viewed_traces_deinit(struct viewed_traces *traces);
void viewed_traces_add(struct viewed_traces *traces, uint8_t *bytes, size_t size);
MUST_CHECK struct error *viewed_traces_open(struct viewed_traces *traces, uint64_t number,
                                            struct viewed_trace **ret);

// Loads a separate model, for a caller that modifies it.
struct model *viewed_trace_load(const struct viewed_trace *trace);
const struct kept_spans *viewed_trace_spans(struct viewed_trace *trace);
struct event_index *viewed_trace_events(struct viewed_trace *trace);

// The time just after the trace's last moment.
static inline uint64_t viewed_end_ns(const struct model *model)
{
    uint64_t end_ns = minimum(model->duration_ns + 1, model->extract.to_ns);
    return maximum(end_ns, model->extract.from_ns + 1);
}
