// The tables `spans` and `waits`: what each thread was doing, and what it waited for.
#include "analysis/waits/groups.h"
#include "analysis/waits/waits.h"
#include "render/page/parts.h"

struct page_span {
    uint64_t end_ns, length_ns;
    uint32_t thread, cpu, wait, node, waker_tid;
    uint8_t activity, preempted;
};

struct span_writer {
    struct page_writer *writer;
    struct wait_groups waits;
    VECTOR(struct page_span) spans;
};

static void keep_span(struct span_writer *spans, const struct span *span)
{
    struct page_writer *writer = spans->writer;
    struct page_span kept = {
        span->end_ns, span->end_ns - span->start_ns,       span->thread,
        span->cpu,    .activity = (uint8_t)span->activity, .preempted = span->preempted};
    if (span->activity == ACTIVITY_BLOCKED) {
        kept.wait = wait_groups_add(&spans->waits, writer->model, span) - 1;
        kept.node = writer_node(writer, span->stack, span->ending);
        kept.waker_tid = span->waker_tid;
    }
    vector_push(&spans->spans, kept);
}

// Of two that end together, the one without length is the later.
static int compare_ends(const void *left, const void *right)
{
    const struct page_span *a = left, *b = right;
    return three_way(a->end_ns, b->end_ns) ?: three_way(b->length_ns, a->length_ns);
}

void write_spans(struct page_writer *writer)
{
    struct span_writer spans = {writer};
    if (timeline_has_switches(writer->model)) {
        CLEANUP(timeline_deinit) struct timeline timeline;
        timeline_init(&timeline, writer->model, &spans.waits.texts);
        for (const struct span *span; (span = timeline_next(&timeline));)
            keep_span(&spans, span);
        add_wait_warnings(writer->model, wait_groups_lack_stacks(&spans.waits), writer->answer);
    }
    vector_sort(&spans.spans, compare_ends);
    struct page_table *table = writer_add_table(
        writer, "spans", "end length thread cpu activity isPreempted wait node wakerTid");
    vector_for_each (span, &spans.spans)
        page_put_row(table, span->end_ns, span->length_ns, writer_thread(writer, span->thread),
                     page_cpu(span->cpu), span->activity, span->preempted, span->wait, span->node,
                     span->waker_tid);

    table =
        writer_add_table(writer, "waits", "thread reason waker wakerKind function call callers");
    vector_for_each (wait, &spans.waits.groups)
        page_put_row(
            table, writer_thread(writer, wait->thread), writer_text(writer, wait->place.reason),
            writer_text(writer, wait->waker), writer_text(writer, wait->waker_kind),
            writer_text(writer, wait->place.function), writer_text(writer, wait->place.call),
            writer_text(writer, wait->place.callers));
    vector_deinit(&spans.spans);
    wait_groups_deinit(&spans.waits);
}
