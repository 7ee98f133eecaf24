// Loads only the samples that a question is about.
#include "model/load.h"
#include "model/sample_columns.h"
#include "model/source_tallies.h"
#include "model/unsampled_time.h"

#define ONLY_SOURCE 1

struct left_out {
    uint64_t rows, busy_value;
};

static bool is_due(const struct trace_chunk *chunk, const struct wanted_samples *wanted)
{
    return chunk->header.last_ns >= wanted->first_ns && chunk->header.first_ns <= wanted->last_ns;
}

// Unsampled time and each source's share are computed from all the samples, while a chunk's header
// gives only their count. Chunks can be skipped only if neither is needed.
static bool can_leave_some_out(const struct model *model, const struct wanted_samples *wanted)
{
    uint64_t all = 0, unwanted = 0;
    vector_for_each (chunk, &model->row_chunks) {
        uint64_t rows = chunk->header.table == TRACE_SAMPLES ? chunk->header.rows : 0;
        all += rows;
        unwanted += wanted->sift || !is_due(chunk, wanted) ? rows : 0;
    }
    return unwanted >= MIN_UNLOADED_ROWS && model->sources.count == ONLY_SOURCE + 1 &&
           !source_is_multiplexed(&model->sources.items[ONLY_SOURCE]) &&
           !model_would_add_unsampled_time(model, ONLY_SOURCE, all);
}

static void sift_from(struct model *model, size_t first, const struct wanted_samples *wanted,
                      struct left_out *left_out)
{
    struct model_samples *samples = &model->samples;
    AUTO_VECTOR struct id_vector kept = {0};
    samples->frame = reallocate(samples->frame, samples->capacity, sizeof(*samples->frame));
    for (size_t i = first; i < samples->count; i++) {
        samples->frame[i] =
            wanted->sifts_by_frame ? model->stacks.items[samples->stack[i]].frame : 0;
        left_out->busy_value += samples->mode[i] == MODE_IDLE ? 0 : samples->period[i];
        vector_push(&kept, (unsigned)i);
    }
    wanted->sift(wanted->context, model, &kept);
    left_out->rows += samples->count - first - kept.count;
    samples->count = first;
    vector_for_each (i, &kept) {
        left_out->busy_value -= samples->mode[*i] == MODE_IDLE ? 0 : samples->period[*i];
        if (*i != samples->count)
            samples_set(samples, samples->count, samples_get(samples, *i));
        samples->count++;
    }
}

static size_t count_definitions(const struct model *model)
{
    return model->sources.count + model->threads.count + model->stacks.count;
}

void model_load_some_samples(struct model *model, const struct wanted_samples *wanted)
{
    if (model->parts & MODEL_SAMPLES)
        return;
    model->parts |= MODEL_SAMPLES;
    vector_for_each (chunk, &model->row_chunks)
        if (chunk->header.table == TRACE_USAGE)
            model_read_chunk(model, chunk);
    bool leaves_out = model->has_unloaded_samples = can_leave_some_out(model, wanted);
    size_t definitions = count_definitions(model);
    struct left_out left_out = {0};
    vector_for_each (chunk, &model->row_chunks) {
        if (chunk->header.table == TRACE_UNSAMPLED)
            model_read_chunk(model, chunk);
        if (chunk->header.table != TRACE_SAMPLES)
            continue;
        if (leaves_out && !is_due(chunk, wanted)) {
            left_out.rows += chunk->header.rows;
            left_out.busy_value += chunk->header.rows * model->sources.items[ONLY_SOURCE].period;
            continue;
        }
        size_t first = model->samples.count;
        model_read_chunk(model, chunk);
        // Do not filter a chunk that uses undefined ids: they have no names yet to filter by.
        if (leaves_out && wanted->sift && count_definitions(model) == definitions)
            sift_from(model, first, wanted, &left_out);
    }
    model_finish_parts(model, MODEL_SAMPLES);
    if (leaves_out) {
        model->sources.items[ONLY_SOURCE].rows += left_out.rows;
        model->sources.items[ONLY_SOURCE].busy_value += left_out.busy_value;
    }
}
