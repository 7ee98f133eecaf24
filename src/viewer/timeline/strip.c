// The graph above every view: whatever the trace has that says most about when it was busy.
//
// The strip always shows the whole trace, so one pass over the rows is cheaper than building lanes.
#include <math.h>

#include "base/memory.h"
#include "select/spans.h"
#include "viewer/events/event_index.h"
#include "viewer/questions.h"

#define MAX_BINS 8192

struct bins {
    double from_ns, per_ns;
    size_t count;
    double *weights[MODE_LIMIT]; // By mode. Rows without a mode count as user mode.
};

// Spreads the weight evenly over the time.
static inline void add_weight(const struct bins *bins, double *weights, uint64_t end_ns,
                              uint64_t length_ns, uint64_t weight)
{
    double right = ((double)(int64_t)end_ns - bins->from_ns) * bins->per_ns;
    double width = (double)(int64_t)length_ns * bins->per_ns, left = right - width;
    if (!(right >= 0 && left < (double)bins->count))
        return;
    size_t first = left > 0 ? (size_t)left : 0;
    if (right <= (double)(first + 1)) {
        weights[first] += (double)(int64_t)weight;
        return;
    }
    for (size_t bin = first; bin < bins->count && (double)bin < right; bin++)
        weights[bin] +=
            (double)weight * (fmin(right, (double)(bin + 1)) - fmax(left, (double)bin)) / width;
}

static void add_samples(const struct bins *bins, const struct selection *selection)
{
    const struct model_samples *samples = &selection->model->samples;
    bool are_waits = selection->model->extract.source_kind == KIND_WAITS;
    vector_for_each (sample, &selection->samples) {
        uint64_t period = samples->period[*sample];
        add_weight(bins, bins->weights[samples->mode[*sample]],
                   samples->time_ns[*sample] + (are_waits ? period : 0),
                   selection->is_time ? period : 0, period);
    }
}

static void add_runs(const struct bins *bins, const struct selection *selection)
{
    CLEANUP(string_pool_deinit) struct string_pool texts = {0};
    CLEANUP(selected_spans_deinit) struct selected_spans spans;
    selected_spans_init(&spans, selection, &texts);
    for (const struct span *span; (span = selected_spans_next(&spans));)
        if (span->activity == ACTIVITY_RUNNING)
            add_weight(bins, bins->weights[MODE_USER], span->end_ns, span->end_ns - span->start_ns,
                       span->end_ns - span->start_ns);
}

static void add_events(const struct bins *bins, const struct selection *selection,
                       const struct event_index *index)
{
    for (uint32_t item = 0; item < index->count; item++)
        if (!selection->narrows ||
            selection_has(selection, index->thread[item], index->cpu[item], index->time_ns[item]))
            add_weight(bins, bins->weights[MODE_USER], index->time_ns[item], 0, 1);
}

// Adds the table `bins`, with `count` rows. The headline says what they weigh.
struct error *plot_strip(struct question *question, struct answer *answer)
{
    const struct selection *selection;
    TRY(question_select(question, &selection));
    const struct model *model = question->model;
    size_t count = (size_t)minimum(question->count, MAX_BINS);
    uint64_t from_ns = model->extract.from_ns;
    struct bins bins = {(double)from_ns, (double)count / (double)(viewed_end_ns(model) - from_ns),
                        count};
    for (size_t mode = 0; mode < MODE_LIMIT; mode++)
        bins.weights[mode] = arena_allocate(&question->arena, count * sizeof(double));
    if (model->samples.count) {
        answer_headline(answer, "samples");
        add_samples(&bins, selection);
    } else if (viewed_trace_spans(question->trace)->all.count) {
        answer_headline(answer, "running");
        add_runs(&bins, selection);
    } else if (model->event_count) {
        answer_headline(answer, "event");
        add_events(&bins, selection, viewed_trace_events(question->trace));
    }
    struct table *table = answer_add_table(answer, "bins");
    for (size_t bin = 0; bin < count; bin++) {
        table_real(table, "kernel", 0, bins.weights[MODE_KERNEL][bin]);
        table_real(table, "user", 0, bins.weights[MODE_USER][bin]);
        table_real(table, "unsampled", 0, bins.weights[MODE_NOT_SAMPLED][bin]);
        table_end_row(table);
    }
    return NULL;
}
