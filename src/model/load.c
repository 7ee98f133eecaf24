// Decides which chunks are read, and when.
#include "model/load.h"

#include "base/memory.h"
#include "model/source_tallies.h"
#include "model/unsampled_time.h"

static int compare_first_times(const void *left, const void *right)
{
    const struct trace_chunk *a = left, *b = right;
    return three_way(a->header.first_ns, b->header.first_ns) ?: three_way(a->offset, b->offset);
}

void model_read_arrived(struct model *model)
{
    for (struct trace_chunk chunk; trace_reader_skim_chunk(model->reader, &chunk);) {
        uint32_t table = chunk.header.table;
        bool waits = model_part_of(table) & ~model->parts;
        if (!waits)
            model_read_chunk(model, &chunk);
        else if (table == TRACE_SAMPLES || table == TRACE_EVENT_BLOCKS)
            model->duration_ns = maximum(model->duration_ns, chunk.header.last_ns);
        chunk.stored = NULL;
        if (table == TRACE_EVENT_BLOCKS)
            vector_push(&model->event_chunks, chunk);
        else if ((waits || table == TRACE_COUNTER_VALUES) && !model->is_live)
            vector_push(&model->row_chunks, chunk);
    }
    vector_sort(&model->event_chunks, compare_first_times);
}

void model_digest_samples(struct model *model)
{
    struct model_samples *samples = &model->samples;
    samples->frame = reallocate(samples->frame, samples->count, sizeof(*samples->frame));
    for (size_t i = 0; i < samples->count; i++)
        samples->frame[i] = model->stacks.items[samples->stack[i]].frame;
    for (size_t i = 0; i < samples->count; i++) {
        struct model_source *source = &model->sources.items[samples->source[i]];
        if (samples->mode[i] == MODE_NOT_SAMPLED) {
            source->unsampled_value += samples->period[i];
            continue;
        }
        source->rows++;
        source->busy_value += samples->mode[i] == MODE_IDLE ? 0 : samples->period[i];
    }
}

static void finish_parts(struct model *model, unsigned parts)
{
    model_find_throttled(model);
    if (parts & MODEL_SAMPLES) {
        model_scale_multiplexed(model);
        model_add_unsampled_time(model);
    }
    model_mend(model);
    if (parts & MODEL_SAMPLES)
        model_digest_samples(model);
}

static struct model *create_empty(struct trace_reader *reader)
{
    struct model *model = allocate(1, sizeof(*model));
    model->reader = reader;
    vector_slot(&model->sources, 0);
    vector_slot(&model->processes, 0);
    vector_slot(&model->threads, 0);
    vector_slot(&model->modules, 0);
    vector_slot(&model->functions, 0)->unnamed = true;
    vector_slot(&model->frames, 0);
    vector_slot(&model->stacks, 0);
    vector_slot(&model->files, 0);
    return model;
}

struct model *model_create(struct trace_reader *reader, unsigned parts)
{
    struct model *model = create_empty(reader);
    model->parts = parts;
    trace_reader_rewind(reader);
    model_read_arrived(model);
    finish_parts(model, parts);
    model_tell_names_apart(model);
    return model;
}

struct model *model_create_live(void)
{
    struct model *model = create_empty(trace_reader_create_live());
    model->is_live = true;
    model_mend(model);
    return model;
}

static void read_listed(struct model *model, struct trace_chunks *chunks, unsigned parts)
{
    vector_for_each (chunk, chunks)
        if (model_part_of(chunk->header.table) & parts)
            model_read_chunk(model, chunk);
}

void model_load(struct model *model, unsigned parts)
{
    parts &= ~model->parts;
    if (!parts)
        return;
    model->parts |= parts;
    read_listed(model, &model->event_chunks, parts);
    read_listed(model, &model->row_chunks, parts);
    finish_parts(model, parts);
}
