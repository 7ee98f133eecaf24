#include "model/model.h"

#include "base/text.h"
#include "model/sample_columns.h"

void model_destroy(struct model *model)
{
    samples_deinit(&model->samples);
    void *arrays[] = {
        model->properties.items, model->sources.items,   model->processes.items,
        model->threads.items,    model->modules.items,   model->functions.items,
        model->frames.items,     model->locations.items, model->stacks.items,
        model->files.items,      model->code.items,      model->code_lines.items,
        model->incidents.items,  model->handlers.items,  model->interrupts.items,
        model->activity.items,   model->switches.items,  model->remarks.items,
    };
    for (size_t i = 0; i < ARRAY_COUNT(arrays); i++)
        free(arrays[i]);
    vector_deinit(&model->depths);
    vector_deinit(&model->frames_with_lines);
    vector_deinit(&model->usages);
    vector_deinit(&model->extract.unsampled);
    vector_deinit(&model->extract.times);
    vector_deinit(&model->probes);
    vector_deinit(&model->counters);
    vector_deinit(&model->counter_times);
    vector_deinit(&model->event_chunks);
    vector_deinit(&model->row_chunks);
    trace_reader_destroy(model->reader);
    model_pmc_deinit(&model->pmc);
    if (model->mask)
        event_mask_deinit(model->mask);
    free(model->mask);
    event_types_deinit(&model->event_types);
    string_pool_deinit(&model->names);
    arena_deinit(&model->arena);
    free(model);
}

void model_remark(struct model *model, const char *format, ...)
{
    AUTO_FREE char *text = text_format_variadic(format);
    if (!string_pool_find(&model->names, text))
        vector_push(&model->remarks, string_pool_intern(&model->names, text));
}

const char *model_property(const struct model *model, const char *name)
{
    for (size_t i = model->properties.count; i-- > 0;)
        if (text_equal(model->properties.items[i].name, name))
            return model->properties.items[i].value;
    return NULL;
}

uint64_t model_number_property(const struct model *model, const char *name, uint64_t if_absent)
{
    const char *text = model_property(model, name);
    return text ? strtoull(text, NULL, 10) : if_absent;
}

bool model_is_damaged(const struct model *model)
{
    vector_for_each (incident, &model->incidents)
        if (incident->kind == INCIDENT_DAMAGE_DROPPED)
            return true;
    return model_health(model).damaged_parts;
}

size_t model_count_counters(const struct model *model)
{
    size_t count = 0;
    for (size_t id = 1; id < model->counters.count; id++)
        count += model->counters.items[id] != NULL;
    return count;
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
