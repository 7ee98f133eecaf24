#include "select/spans.h"

void selected_spans_init(struct selected_spans *spans, const struct selection *selection,
                         struct string_pool *texts)
{
    *spans = (struct selected_spans){{selection}};
    timeline_init(&spans->timeline, selection->model, texts);
    spans->timeline.splits_at_exec =
        selection->filter->processes.count || selection->filter->threads.count;
}

void selected_spans_deinit(struct selected_spans *spans)
{
    timeline_deinit(&spans->timeline);
}

static bool cut(struct span_cutter *cutter, uint64_t start_ns, uint64_t end_ns)
{
    const struct selection *selection = cutter->selection;
    struct span *span = &cutter->span;
    *span = *cutter->whole;
    start_ns = maximum(start_ns, selection->from_ns);
    end_ns = minimum(end_ns, selection->to_ns);
    span->start_ns = maximum(span->start_ns, start_ns);
    span->end_ns = minimum(span->end_ns, end_ns);
    return span->end_ns >= span->start_ns &&
           selection_has(selection, span->thread, span->cpu, span->start_ns);
}

const struct span *span_cutter_next(struct span_cutter *cutter)
{
    const struct span *whole = cutter->whole;
    if (!whole || !cutter->selection->within)
        return NULL;
    const struct time_ranges *ranges = selection_thread_times(cutter->selection, whole->thread);
    while (cutter->next_range < ranges->count &&
           ranges->items[cutter->next_range].first_ns < whole->end_ns) {
        struct time_range range = ranges->items[cutter->next_range++];
        if (range.last_ns > whole->start_ns && cut(cutter, range.first_ns, range.last_ns))
            return &cutter->span;
    }
    return cutter->whole = NULL;
}

const struct span *span_cutter_first(struct span_cutter *cutter, const struct span *whole)
{
    const struct selection *selection = cutter->selection;
    if (!selection->narrows)
        return whole;
    cutter->whole = selection_has_thread(selection, whole->thread) ? whole : NULL;
    if (!cutter->whole)
        return NULL;
    if (!selection->within)
        return cut(cutter, 0, UINT64_MAX) ? &cutter->span : NULL;
    cutter->next_range =
        time_ranges_find(selection_thread_times(selection, whole->thread), whole->start_ns);
    return span_cutter_next(cutter);
}

const struct span *selected_spans_next(struct selected_spans *spans)
{
    const struct span *piece = span_cutter_next(&spans->cutter);
    for (const struct span *whole; !piece && (whole = timeline_next(&spans->timeline));)
        piece = span_cutter_first(&spans->cutter, whole);
    return piece;
}
