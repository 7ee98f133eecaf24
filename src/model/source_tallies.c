#include "model/source_tallies.h"

#include "base/numbers.h"
#include "base/text.h"

void source_add_tally(struct model_source *source, const struct trace_source_tally *row)
{
    struct trace_source_tally *sum = &source->tally;
    source->is_tallied = true;
    sum->count += row->count;
    sum->running_ns += row->running_ns;
    sum->waiting_ns += row->waiting_ns;
    sum->lost += row->lost;
    sum->throttles += row->throttles;
}

bool source_is_not_counted(const struct model_source *source)
{
    return source->flags & SOURCE_NOT_COUNTED ||
           (source->tally.waiting_ns && !source->tally.running_ns);
}

bool source_count_is_known(const struct model *model, const struct model_source *source)
{
    return source->is_tallied && !source_is_not_counted(source) &&
           !model_number_property(model, "overwritten_ns", 0);
}

bool source_is_multiplexed(const struct model_source *source)
{
    return source->tally.running_ns && source_tally_shows_waiting(&source->tally);
}

double source_scale(const struct model_source *source)
{
    return source_is_multiplexed(source)
               ? 1 + (double)source->tally.waiting_ns / (double)source->tally.running_ns
               : 1;
}

void model_scale_multiplexed(struct model *model)
{
    struct model_samples *samples = &model->samples;
    bool any = false;
    vector_for_each (source, &model->sources)
        any |= source_is_multiplexed(source);
    for (size_t i = 0; any && i < samples->count; i++) {
        double period =
            (double)samples->period[i] * source_scale(&model->sources.items[samples->source[i]]);
        samples->period[i] = (uint64_t)minimum(period + 0.5, 0x1p63);
    }
}

uint64_t source_unscale(const struct model_source *source, uint64_t period)
{
    return source_is_multiplexed(source) ? (uint64_t)((double)period / source_scale(source) + 0.5)
                                         : period;
}

// A throttling incident does not name its source. If the tallies do not explain all incidents, any
// source without a tally may have been throttled.
void model_find_throttled(struct model *model)
{
    uint64_t all = 0, explained = 0;
    vector_for_each (incident, &model->incidents)
        all += incident->kind == INCIDENT_THROTTLED ? incident->count : 0;
    vector_for_each (source, &model->sources)
        explained += source->tally.throttles;
    vector_for_each (source, &model->sources)
        source->may_be_throttled =
            source->is_tallied ? source->tally.throttles > 0 : all > explained;
}
