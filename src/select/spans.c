#include "select/spans.h"

void selected_spans_init(struct selected_spans *spans, const struct selection *selection,
                         struct string_pool *texts)
{
    spans->selection = selection;
    timeline_init(&spans->timeline, selection->model, texts);
}

void selected_spans_deinit(struct selected_spans *spans)
{
    timeline_deinit(&spans->timeline);
}

const struct span *selected_spans_next(struct selected_spans *spans)
{
    const struct selection *selection = spans->selection;
    struct span *span = &spans->span;
    for (const struct span *whole; (whole = timeline_next(&spans->timeline));) {
        if (!selection->narrows)
            return whole;
        *span = *whole;
        span->start_ns = maximum(span->start_ns, selection->from_ns);
        span->end_ns = minimum(span->end_ns, selection->to_ns);
        if (span->end_ns >= span->start_ns &&
            selection_has(selection, span->thread, span->cpu, span->start_ns))
            return span;
    }
    return NULL;
}
