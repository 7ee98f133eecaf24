// The tables `pmcSources`, `pmcIntervals`, `pmcGaps` and `ratios`, and for each source, a table of
// its counts.
#include "analysis/interrupts.h"
#include "analysis/pmu_ratios.h"
#include "base/text.h"
#include "render/page/parts.h"

static void write_ratios(struct page_writer *writer, struct page_table *table,
                         const struct text_vector *names, bool is_of_samples)
{
    CLEANUP(arena_deinit) struct arena arena = {0};
    AUTO_VECTOR struct pmu_ratios ratios = {0};
    pmu_find_ratios(names->items, names->count, &arena, &ratios);
    vector_for_each (ratio, &ratios)
        page_put_row(
            table, writer_text(writer, ratio->name), writer_text(writer, ratio->description),
            is_of_samples, ratio->numerator, ratio->denominator,
            writer_text(writer, arena_format(&arena, "%.17g", ratio->scale)), ratio->is_percent);
}

static int compare_ends(const void *left, const void *right)
{
    const struct pmc_interval *a = left, *b = right;
    return three_way(a->end_ns, b->end_ns) ?: three_way(a->start_ns, b->start_ns);
}

static void write_intervals(struct page_writer *writer)
{
    const struct model_pmc *pmc = &writer->model->pmc;
    AUTO_VECTOR VECTOR(struct pmc_interval) intervals = {0};
    pmc_for_each_exact (interval, pmc)
        vector_push(&intervals, *interval);
    vector_sort(&intervals, compare_ends);
    struct page_table *table =
        writer_add_table(writer, "pmcIntervals", "end length cpu thread handler isInexact");
    AUTO_VECTOR struct id_vector handlers = {0};
    identify_handlers(writer->model, BY_HANDLER, &handlers);
    vector_for_each (interval, &intervals)
        page_put_row(table, interval->end_ns, interval->end_ns - interval->start_ns,
                     page_cpu(interval->cpu), writer_thread(writer, interval->thread),
                     interval->handler ? handlers.items[interval->handler] : 0,
                     interval->unseen_ns > 0);

    for (size_t source = 0; source < pmc->sources.count; source++) {
        AUTO_FREE char *name = text_format("pmcCounts%zu", source);
        table = writer_add_table(writer, name, "count isMissing");
        vector_for_each (interval, &intervals) {
            bool is_missing = interval->counts[source] == PMC_NOT_COUNTED;
            page_put_row(table, is_missing ? 0 : interval->counts[source], is_missing);
        }
    }
}

static void write_gaps(struct page_writer *writer)
{
    struct page_table *table = writer_add_table(writer, "pmcGaps", "end length cpu");
    vector_for_each (interval, &writer->model->pmc.intervals)
        if (interval->kind != PMC_EXACT)
            page_put_row(table, interval->end_ns, interval->end_ns - interval->start_ns,
                         page_cpu(interval->cpu));
}

void write_hardware(struct page_writer *writer)
{
    const struct model *model = writer->model;
    struct page_table *sources = writer_add_table(writer, "pmcSources", "name unit");
    struct page_table *ratios = writer_add_table(
        writer, "ratios", "name description isOfSamples numerator denominator scale isPercent");
    AUTO_VECTOR struct text_vector read = {0}, sampled = {0};
    vector_for_each (source, &model->pmc.sources) {
        page_put_row(sources, writer_text(writer, source->name), writer_text(writer, source->unit));
        vector_push(&read, source->name);
    }
    vector_for_each (source, &model->sources)
        vector_push(&sampled,
                    source->name && !(source->flags & SOURCE_NOT_COUNTED) ? source->name : "");
    write_ratios(writer, ratios, &read, false);
    write_ratios(writer, ratios, &sampled, true);
    write_intervals(writer);
    write_gaps(writer);
}
