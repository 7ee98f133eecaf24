#include "model/model.h"

#include "base/memory.h"
#include "base/text.h"
#include "model/load.h"
#include "model/unsampled_time.h"

static void digest_samples(struct model *model)
{
    struct model_samples *samples = &model->samples;
    samples->frame = allocate(samples->count, sizeof(*samples->frame));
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

void model_load(struct model *model, struct trace_reader *reader)
{
    model_read_rows(model, reader);
    model->health = trace_reader_health(reader);
    model_add_unsampled_time(model);
    model_settle_names(model);
    digest_samples(model);
}

struct model *model_create(struct trace_reader *reader)
{
    struct model *model = allocate(1, sizeof(*model));
    model_load(model, reader);
    return model;
}

void model_destroy(struct model *model)
{
    const struct model_samples *samples = &model->samples;
    void *arrays[] = {
        model->properties.items, model->sources.items,
        model->processes.items,  model->threads.items,
        model->modules.items,    model->functions.items,
        model->frames.items,     model->locations.items,
        model->stacks.items,     model->files.items,
        model->code.items,       model->code_lines.items,
        model->incidents.items,  model->handlers.items,
        model->interrupts.items, model->activity.items,
        model->switches.items,   samples->time_ns,
        samples->period,         samples->thread,
        samples->stack,          samples->cpu,
        samples->source,         samples->mode,
        samples->ending,         samples->frame,
    };
    for (size_t i = 0; i < ARRAY_COUNT(arrays); i++)
        free(arrays[i]);
    vector_deinit(&model->usages);
    vector_deinit(&model->probes);
    vector_deinit(&model->counters);
    vector_deinit(&model->counter_values);
    model_pmc_deinit(&model->pmc);
    if (model->mask)
        event_mask_deinit(model->mask);
    free(model->mask);
    event_store_deinit(&model->events);
    string_pool_deinit(&model->names);
    arena_deinit(&model->arena);
    free(model);
}

const char *model_property(const struct model *model, const char *name)
{
    for (size_t i = model->properties.count; i-- > 0;)
        if (text_equal(model->properties.items[i].name, name))
            return model->properties.items[i].value;
    return NULL;
}

void model_stream_events(const struct model *model, uint64_t from_ns, struct event_stream *ret)
{
    event_stream_init(ret, &model->events,
                      (struct id_limits){model->threads.count, model->stacks.count}, from_ns);
}

bool model_is_whole_system(const struct model *model)
{
    return text_equal(model_property(model, "scope") ?: "", "system");
}

bool model_samples_kernel(const struct model *model)
{
    vector_for_each (source, &model->sources)
        if (source->flags & SOURCE_USER_ONLY)
            return false;
    return true;
}
