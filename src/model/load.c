// Decides which chunks are read, and when.
#include "model/load.h"

#include "base/memory.h"
#include "base/progress.h"
#include "model/deep_stacks.h"
#include "model/sample_columns.h"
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
        bool waits = model_part_of(table) & ~model->parts ||
                     (table == TRACE_STACKS && model->has_unloaded_stacks);
        if (!waits)
            model_read_chunk(model, &chunk);
        else if (table == TRACE_SAMPLES || table == TRACE_EVENT_BLOCKS)
            model->duration_ns = maximum(model->duration_ns, chunk.header.last_ns);
        if (table == TRACE_SAMPLES || table == TRACE_EVENT_BLOCKS || table == TRACE_CHECKPOINTS ||
            table == TRACE_END)
            model->least_duration_ns = maximum(model->least_duration_ns, chunk.header.last_ns);
        chunk.stored = NULL;
        if (table == TRACE_EVENT_BLOCKS)
            vector_push(&model->event_chunks, chunk);
        else if ((waits || table == TRACE_COUNTER_VALUES) && !model->is_live)
            vector_push(&model->row_chunks, chunk);
    }
    vector_sort(&model->event_chunks, compare_first_times);
}

bool model_stream_chunk(const struct model *model, uint32_t table, size_t *next,
                        trace_row_handler *handler, void *context)
{
    while (*next < model->row_chunks.count) {
        struct trace_chunk *chunk = &model->row_chunks.items[(*next)++];
        if (chunk->header.table == table) {
            model_report_progress(model, "reading the trace", chunk);
            trace_reader_decode(model->reader, chunk, handler, context);
            return true;
        }
    }
    progress_end();
    return false;
}

void model_digest_samples(struct model *model)
{
    struct model_samples *samples = &model->samples;
    samples->frame = reallocate(samples->frame, samples->count, sizeof(*samples->frame));
    for (size_t i = 0; i < samples->count; i++)
        samples->frame[i] = model->stacks.items[samples->stack[i]].frame;
    for (size_t i = 0; i < samples->count; i++) {
        struct model_source *source = &model->sources.items[samples->source[i]];
        // An extract's sources come with the totals of the whole recording.
        if (model->extract.filter && source->kind == KIND_SAMPLES)
            continue;
        if (samples->mode[i] == MODE_NOT_SAMPLED) {
            source->unsampled_value += samples->period[i];
            continue;
        }
        source->rows++;
        source->busy_value += samples->mode[i] == MODE_IDLE ? 0 : samples->period[i];
    }
}

static void read_extract_properties(struct model *model)
{
    struct model_extract *extract = &model->extract;
    if (!(extract->filter = model_property(model, PROPERTY_EXTRACT)))
        return;
    extract->narrows = (unsigned)model_number_property(model, PROPERTY_EXTRACT_NARROWS, 0);
    extract->from_ns = model_number_property(model, PROPERTY_EXTRACT_FROM, 0);
    extract->to_ns = model_number_property(model, PROPERTY_EXTRACT_TO, UINT64_MAX);
    uint64_t source = model_number_property(model, PROPERTY_EXTRACT_SOURCE, 0);
    extract->source = source < model->sources.count ? (uint32_t)source : 0;
    extract->source_kind = model_number_property(model, PROPERTY_EXTRACT_SOURCE_KIND, KIND_SAMPLES);
    time_ranges_put_in_order(&extract->times);
    extract->has_spans = model_number_property(model, PROPERTY_EXTRACT_SPANS, false);
    extract->lacks_arguments = !model_number_property(model, PROPERTY_EXTRACT_ARGUMENTS, false);
    model->has_usage = model_property(model, PROPERTY_WHOLE_CPU);
    model->usage.cpu_ns = model_number_property(model, PROPERTY_WHOLE_CPU, 0);
    model->usage.kernel_ns = model_number_property(model, PROPERTY_WHOLE_KERNEL, 0);
}

void model_finish_parts(struct model *model, unsigned parts)
{
    model_find_throttled(model);
    if (parts & MODEL_SAMPLES) {
        model->duration_ns =
            maximum(model->duration_ns, model_number_property(model, PROPERTY_WHOLE_DURATION, 0));
        model_scale_multiplexed(model);
        if (!model->has_unloaded_samples)
            model_add_unsampled_time(model);
    }
    model_fill_placeholders(model);
    if (parts & MODEL_SAMPLES)
        model_digest_samples(model);
    progress_end();
}

static struct model *create_empty(struct trace_reader *reader)
{
    struct model *model = allocate(1, sizeof(*model));
    model->reader = reader;
    model->extract.to_ns = UINT64_MAX;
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

static struct model *create(struct trace_reader *reader, unsigned parts, bool puts_stacks_off)
{
    struct model *model = create_empty(reader);
    model->parts = parts;
    model->has_unloaded_stacks = puts_stacks_off;
    trace_reader_rewind(reader);
    model_read_arrived(model);
    read_extract_properties(model);
    model_finish_parts(model, parts);
    model_measure_stacks(model);
    model_tell_names_apart(model);
    return model;
}

struct model *model_create(struct trace_reader *reader, unsigned parts)
{
    return create(reader, parts, false);
}

struct model *model_create_bare(struct trace_reader *reader)
{
    return create(reader, 0, true);
}

// A row takes at least one byte, which bounds the count that a damaged header can claim.
static size_t count_unread_rows(const struct model *model, uint32_t table)
{
    size_t count = 0;
    vector_for_each (chunk, &model->row_chunks)
        if (chunk->header.table == table && chunk->header.payload_size <= CHUNK_MAX_SIZE)
            count += minimum(chunk->header.rows, chunk->header.payload_size);
    return count;
}

void model_settle_stacks(struct model *model, bool are_needed)
{
    size_t count = count_unread_rows(model, TRACE_STACKS);
    if (!are_needed && count >= MIN_UNLOADED_ROWS)
        return;
    model->has_unloaded_stacks = false;
    vector_reserve(&model->stacks, count + 1);
    vector_for_each (chunk, &model->row_chunks)
        if (chunk->header.table == TRACE_STACKS)
            model_read_chunk(model, chunk);
    model_fill_placeholders(model);
    model_measure_stacks(model);
    progress_end();
}

struct model *model_create_live(void)
{
    struct model *model = create_empty(trace_reader_create_live());
    model->is_live = true;
    model_fill_placeholders(model);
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
    // WebAssembly must copy an array to grow it. The spare rows are for time that was not sampled.
    if (parts & MODEL_SAMPLES && !model->samples.count) {
        size_t count = count_unread_rows(model, TRACE_SAMPLES);
        samples_resize(&model->samples, count + count / 16);
        model->samples.count = 0;
    }
    read_listed(model, &model->event_chunks, parts);
    read_listed(model, &model->row_chunks, parts);
    model_finish_parts(model, parts);
}
