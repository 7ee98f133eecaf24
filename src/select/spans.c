#include "select/spans.h"

void selected_spans_init(struct selected_spans *spans, const struct selection *selection,
                         struct string_pool *texts)
{
    *spans = (struct selected_spans){selection};
    timeline_init(&spans->timeline, selection->model, texts);
    spans->timeline.splits_at_exec =
        selection->filter->processes.count || selection->filter->threads.count;
}

void selected_spans_deinit(struct selected_spans *spans)
{
    timeline_deinit(&spans->timeline);
}

static bool cut(struct selected_spans *spans, uint64_t start_ns, uint64_t end_ns)
{
    const struct selection *selection = spans->selection;
    struct span *span = &spans->span;
    *span = *spans->whole;
    start_ns = maximum(start_ns, selection->from_ns);
    end_ns = minimum(end_ns, selection->to_ns);
    span->start_ns = maximum(span->start_ns, start_ns);
    span->end_ns = minimum(span->end_ns, end_ns);
    return span->end_ns >= span->start_ns &&
           selection_has(selection, span->thread, span->cpu, span->start_ns);
}

static bool cut_next_piece(struct selected_spans *spans)
{
    const struct time_ranges *ranges =
        selection_thread_times(spans->selection, spans->whole->thread);
    while (spans->next_range < ranges->count &&
           ranges->items[spans->next_range].first_ns < spans->whole->end_ns) {
        struct time_range range = ranges->items[spans->next_range++];
        if (range.last_ns > spans->whole->start_ns && cut(spans, range.first_ns, range.last_ns))
            return true;
    }
    return false;
}

const struct span *selected_spans_next(struct selected_spans *spans)
{
    const struct selection *selection = spans->selection;
    if (spans->whole && selection->within && cut_next_piece(spans))
        return &spans->span;
    while ((spans->whole = timeline_next(&spans->timeline)) && selection->narrows) {
        uint32_t thread = spans->whole->thread;
        if (!selection_has_thread(selection, thread))
            continue;
        if (selection->within)
            spans->next_range =
                time_ranges_find(selection_thread_times(selection, thread), spans->whole->start_ns);
        if (selection->within ? cut_next_piece(spans) : cut(spans, 0, UINT64_MAX))
            return &spans->span;
    }
    return spans->whole;
}
