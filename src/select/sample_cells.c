#include "select/sample_cells.h"

#include "model/stack_id.h"

static struct cell frame_cell(const struct model *model, const struct model_frame *frame,
                              enum sample_column column)
{
    if (column == SAMPLE_MODULE)
        return text_cell(model->modules.items[frame->module].name);
    if (column == SAMPLE_FUNCTION)
        return text_cell(model->functions.items[frame->function].name);
    struct model_location place = model_innermost(model, frame);
    switch (column) {
    case SAMPLE_INNERMOST_FUNCTION:
        return text_cell(model->functions.items[place.function ?: frame->function].name);
    case SAMPLE_FILE:
        return text_cell(model->files.items[place.file].path);
    case SAMPLE_LINE:
        return cell_if(place.file, unsigned_cell(place.line));
    default:
        return unsigned_cell(frame->address);
    }
}

struct cell sample_cell(const struct model *model, size_t sample, enum sample_column column)
{
    const struct model_samples *samples = &model->samples;
    switch (column) {
    case SAMPLE_TIME:
        return unsigned_cell(samples->time_ns[sample]);
    case SAMPLE_CPU:
        return cell_if(samples->cpu[sample] != SAMPLE_NO_CPU, unsigned_cell(samples->cpu[sample]));
    case SAMPLE_PID ... SAMPLE_THREAD:
        return thread_cell(model, samples->thread[sample], column - SAMPLE_PID);
    case SAMPLE_MODE:
        return text_cell(mode_names[samples->mode[sample]]);
    case SAMPLE_SOURCE:
        return text_cell(model->sources.items[samples->source[sample]].name);
    case SAMPLE_VALUE:
        return unsigned_cell(samples->period[sample]);
    case SAMPLE_STACK_ID:
        return unsigned_cell(stack_id_of(samples->stack[sample], samples->ending[sample]));
    case SAMPLE_COUNT:
        return unsigned_cell(sample_weight(model, sample).samples);
    case SAMPLE_UNIT:
        return text_cell(model->sources.items[samples->source[sample]].unit);
    case SAMPLE_SERVICE:
        return text_cell(
            model->processes.items[model->threads.items[samples->thread[sample]].process].service);
    default:
        return frame_cell(model, model_sample_frame(model, sample), column);
    }
}
