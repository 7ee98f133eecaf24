// The tables `sources` and `samples`.
#include "analysis/source_accounts.h"
#include "base/memory.h"
#include "render/page/parts.h"

static int compare_times(const void *left, const void *right, void *times_ns)
{
    unsigned a = *(const unsigned *)left, b = *(const unsigned *)right;
    return three_way(((const uint64_t *)times_ns)[a], ((const uint64_t *)times_ns)[b])
               ?: three_way(a, b);
}

static void write_sources(struct page_writer *writer)
{
    struct page_table *table =
        writer_add_table(writer, "sources", "name isTimer isFollower isEstimate isNotCounted");
    for (uint32_t id = 0; id < writer->model->sources.count; id++) {
        const struct model_source *source = &writer->model->sources.items[id];
        enum source_status status = id ? source_status_of(writer->model, id) : STATUS_COUNTED;
        page_put_row(table, writer_text(writer, source->name), source->is_timer,
                     (source->flags & SOURCE_FOLLOWER) != 0, status == STATUS_ESTIMATE,
                     status == STATUS_NOT_COUNTED);
    }
}

void write_samples(struct page_writer *writer)
{
    const struct model *model = writer->model;
    const struct model_samples *samples = &model->samples;
    AUTO_FREE uint32_t *instructions = allocate(model->frames.count, sizeof(*instructions));
    write_sources(writer);
    write_code(writer, instructions);

    AUTO_VECTOR struct id_vector order = {0};
    vector_for_each (sample, &writer->trace->selection->samples)
        vector_push(&order, *sample);
    if (order.count)
        qsort_r(order.items, order.count, sizeof(*order.items), compare_times, samples->time_ns);
    struct page_table *table = writer_add_table(
        writer, "samples", "time thread cpu mode source period node instruction isTruncated");
    vector_for_each (sample, &order) {
        size_t i = *sample;
        page_put_row(table, samples->time_ns[i], writer_thread(writer, samples->thread[i]),
                     page_cpu(samples->cpu[i]), samples->mode[i], samples->source[i],
                     samples->period[i],
                     stack_merger_add(&writer->stacks, samples->stack[i], samples->ending[i]),
                     instructions[model->stacks.items[samples->stack[i]].frame],
                     samples->ending[i] != STACK_COMPLETE);
    }
}
