#include "analysis/selection.h"

#include "analysis/events/filter.h"
#include "analysis/lookup.h"
#include "base/memory.h"
#include "model/unsampled_time.h"

const char *const mode_names[MODE_LIMIT] = {[MODE_USER] = "user",
                                            [MODE_KERNEL] = "kernel",
                                            [MODE_IDLE] = "idle",
                                            [MODE_NOT_SAMPLED] = NOT_SAMPLED_NAME};

void sample_filter_deinit(struct sample_filter *filter)
{
    vector_deinit(&filter->pids);
    vector_deinit(&filter->tids);
    vector_deinit(&filter->cpus);
    vector_deinit(&filter->modules);
}

bool filter_allows_time(const struct sample_filter *filter, uint64_t time_ns)
{
    return time_ns >= filter->from_ns && (!filter->has_to || time_ns < filter->to_ns);
}

bool filter_allows(const struct sample_filter *filter, unsigned cpu, uint64_t time_ns)
{
    return ids_allow(&filter->cpus, cpu) && filter_allows_time(filter, time_ns);
}

bool filter_allows_thread(const struct sample_filter *filter, const struct model *model,
                          uint32_t thread)
{
    const struct model_thread *known = &model->threads.items[thread];
    return filter_allows_ids(filter, model->processes.items[known->process].pid, known->tid);
}

bool filter_allows_life(const struct sample_filter *filter, const struct model *model,
                        uint32_t thread)
{
    const struct model_thread *known = &model->threads.items[thread];
    return filter_allows_thread(filter, model, thread) &&
           (!known->end_ns || known->end_ns >= filter->from_ns) &&
           (!filter->has_to || known->start_ns < filter->to_ns);
}

bool filter_limits_events(const struct sample_filter *filter)
{
    return filter_names_tasks(filter) || filter->cpus.count || filter->modes || filter->from_ns ||
           filter->has_to;
}

static bool is_in(const struct model *model, size_t sample, unsigned modes,
                  const struct text_vector *modules)
{
    if (modes && !(modes & 1U << model->samples.mode[sample]))
        return false;
    vector_for_each (module, modules)
        if (model->modules.items[model_sample_frame(model, sample)->module].name == *module)
            return true;
    return !modules->count;
}

// Once the samples are chosen.
static void add_up(struct selection *selection)
{
    const struct model *model = selection->model;
    const struct model_samples *samples = &model->samples;
    uint32_t source = selection->samples.count ? samples->source[selection->samples.items[0]] : 0;
    vector_for_each (sample, &selection->samples) {
        struct weight weight = sample_weight(model, *sample);
        weight_add(&selection->modes[samples->mode[*sample]], weight);
        selection->endings[samples->ending[*sample]] += weight.samples;
        selection->is_mixed |= samples->source[*sample] != source;
    }
    for (enum sample_mode mode = 0; mode < MODE_LIMIT; mode++)
        weight_add(&selection->total, selection->modes[mode]);
    if (selection->is_mixed)
        selection->total.value = selection->total.samples;
    selection->is_time =
        selection->samples.count
            ? model->sources.items[source].is_timer && !selection->is_mixed
            : !selection->source || model->sources.items[selection->source].is_timer;
}

struct error *selection_init(struct selection *selection, const struct model *model,
                             const struct sample_filter *filter)
{
    *selection = (struct selection){.model = model};
    selection->is_filtered =
        filter_limits_events(filter) || filter->modules.count || filter->source;
    selection->events = count_events(model, filter);
    AUTO_VECTOR struct text_vector modules = {0};
    TRY(lookup_modules(model, &filter->modules, &modules));

    if (filter->source)
        TRY(lookup_source(model, filter->source, &selection->source));
    uint32_t source = selection->source;

    AUTO_FREE bool *allowed_threads = allocate(model->threads.count, sizeof(*allowed_threads));
    for (uint32_t id = 0; id < model->threads.count; id++)
        allowed_threads[id] = filter_allows_thread(filter, model, id);
    const struct model_samples *samples = &model->samples;
    for (size_t i = 0; i < samples->count; i++)
        if (allowed_threads[samples->thread[i]] && (!source || samples->source[i] == source) &&
            filter_allows(filter, samples->cpu[i], samples->time_ns[i]) &&
            is_in(model, i, filter->modes, &modules))
            vector_push(&selection->samples, (unsigned)i);
    add_up(selection);
    return NULL;
}

void selection_init_within(struct selection *selection, const struct selection *whole,
                           unsigned modes, const char *module)
{
    *selection =
        (struct selection){.model = whole->model, .source = whole->source, .is_filtered = true};
    struct text_vector modules = {&module, module != NULL};
    vector_for_each (sample, &whole->samples)
        if (is_in(whole->model, *sample, modes, &modules))
            vector_push(&selection->samples, *sample);
    add_up(selection);
}

void selection_init_of_source(struct selection *selection, const struct selection *whole,
                              uint32_t source)
{
    *selection = (struct selection){.model = whole->model, .source = source, .is_filtered = true};
    vector_for_each (sample, &whole->samples)
        if (whole->model->samples.source[*sample] == source)
            vector_push(&selection->samples, *sample);
    add_up(selection);
}

bool selection_samples_kernel(const struct selection *selection)
{
    const struct model *model = selection->model;
    for (uint32_t id = 1; id < model->sources.count; id++)
        if ((!selection->source || id == selection->source) &&
            !(model->sources.items[id].flags & (SOURCE_USER_ONLY | SOURCE_NOT_COUNTED)))
            return true;
    return model_samples_kernel(model);
}

uint32_t selection_main_source(const struct selection *selection)
{
    const struct model *model = selection->model;
    const uint64_t timer_bonus = UINT64_C(1) << 40;
    AUTO_FREE uint64_t *scores = allocate(model->sources.count, sizeof(*scores));
    uint32_t best = 0;
    vector_for_each (sample, &selection->samples) {
        uint32_t source = model->samples.source[*sample];
        scores[source] =
            (scores[source] ?: 1 + timer_bonus * model->sources.items[source].is_timer) +
            sample_weight(model, *sample).samples;
        best = scores[source] > scores[best] ? source : best;
    }
    return best;
}

void selection_deinit(struct selection *selection)
{
    vector_deinit(&selection->samples);
}

void selection_put_ms(const struct selection *selection, struct table *table, uint64_t value)
{
    table_put_real_if(table, selection->is_time, milliseconds(value));
}
