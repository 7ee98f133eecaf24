#include "viewer/viewed_trace.h"

#include "base/memory.h"
#include "viewer/events/event_index.h"

static void viewed_trace_destroy(struct viewed_trace *trace)
{
    struct cache *caches[] = {&trace->paths,    &trace->tracks, &trace->listings,
                              &trace->profiles, &trace->shapes, &trace->selections};
    for (size_t i = 0; i < ARRAY_COUNT(caches); i++)
        cache_clear(caches[i]);
    if (trace->events)
        event_index_destroy(trace->events);
    kept_spans_deinit(&trace->spans);
    model_destroyp(&trace->model);
    free((void *)trace->bytes.data);
    free(trace);
}

void viewed_traces_deinit(struct viewed_traces *traces)
{
    cache_clear(&traces->trees);
    vector_for_each (trace, &traces->all)
        viewed_trace_destroy(*trace);
    vector_deinit(&traces->all);
    string_pool_deinit(&traces->names);
}

void viewed_traces_add(struct viewed_traces *traces, uint8_t *bytes, size_t size)
{
    struct viewed_trace *trace = allocate(1, sizeof(*trace));
    trace->bytes = (struct bytes){bytes, size};
    vector_push(&traces->all, trace);
}

struct model *viewed_trace_load(const struct viewed_trace *trace)
{
    // Loading in steps lets the loader size its arrays of stacks and samples before it reads them.
    struct model *model = model_create_bare(trace_reader_create_plain(trace->bytes));
    model_settle_stacks(model, true);
    model_load(model, MODEL_WHOLE);
    return model;
}

struct error *viewed_traces_open(struct viewed_traces *traces, uint64_t number,
                                 struct viewed_trace **ret)
{
    if (number >= traces->all.count)
        return error_usage("the page has no trace %llu", (unsigned long long)number);
    struct viewed_trace *trace = *ret = traces->all.items[number];
    trace->model = trace->model ?: viewed_trace_load(trace);
    return NULL;
}

const struct kept_spans *viewed_trace_spans(struct viewed_trace *trace)
{
    if (!trace->model->kept_spans)
        kept_spans_init(&trace->spans, trace->model);
    return &trace->spans;
}

struct event_index *viewed_trace_events(struct viewed_trace *trace)
{
    return trace->events = trace->events ?: event_index_create(trace->model);
}
