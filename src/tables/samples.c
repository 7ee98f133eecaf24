#include "tables/scan.h"
#include "tables/stack_id.h"

// The frames of a large trace outgrow the cache.
#define FETCHED_AHEAD 8

enum {
    TIME,
    CPU,
    THREAD,
    MODE = THREAD + THREAD_COLUMN_COUNT,
    SOURCE,
    VALUE,
    MODULE,
    FUNCTION,
    STACK_ID,
    SAMPLES,
    UNIT,
    SERVICE,
    INNERMOST_FUNCTION,
    SOURCE_FILE,
    LINE,
    ADDRESS,
};

static const struct column columns[] = {
    DESCRIBED("time_ns", COLUMN_COUNT, "When it was taken, from the start of the trace."),
    DESCRIBED("cpu", COLUMN_ID, "The CPU that it was taken on, if that is known."),
    THREAD_COLUMNS,
    DESCRIBED("mode", COLUMN_TEXT, "What the CPU was doing, such as user, kernel or idle."),
    DESCRIBED("source", COLUMN_TEXT, "The timer or counter that it is of.", .key = KEY_TYPE),
    DESCRIBED("value", COLUMN_COUNT,
              "How much of the source it stands for: nanoseconds, for a timer."),
    DESCRIBED("module", COLUMN_TEXT, "The program or library that it landed in.", .key = KEY_STACK),
    DESCRIBED("function", COLUMN_TEXT,
              "The function that it landed in, with what was inlined into that.", .key = KEY_STACK),
    STACK_ID_COLUMN,
    DESCRIBED("samples", COLUMN_COUNT,
              "1, or 0 for [not sampled] time and for a source that is only read with another."),
    DESCRIBED("unit", COLUMN_TEXT, "The unit of value.", .key = KEY_TYPE),
    DESCRIBED("service", COLUMN_TEXT, "The systemd unit of the process, or its control group.",
              .key = KEY_THREAD),
    DESCRIBED("innermost_function", COLUMN_TEXT,
              "The inlined function that it landed in, or else the same as function.",
              .key = KEY_STACK),
    DESCRIBED("file", COLUMN_TEXT, "The path of the source file, if it is known.",
              .key = KEY_STACK),
    DESCRIBED("line", COLUMN_ID, "The line in that file.", .key = KEY_STACK),
    DESCRIBED("address", COLUMN_ADDRESS, "The address of the instruction in its module.",
              .key = KEY_STACK),
};

static enum row_step next(struct row_cursor *rows)
{
    struct scan *scan = (struct scan *)rows;
    const struct model_samples *samples = &scan->model->samples;
    const struct id_vector *chosen = &scan->selection->samples;
    while (scan->next < chosen->count) {
        size_t sample = chosen->items[scan->next++];
        if (scan->next + FETCHED_AHEAD < chosen->count)
            __builtin_prefetch(
                model_sample_frame(scan->model, chosen->items[scan->next + FETCHED_AHEAD]));
        if (scan_wants_time(scan, samples->time_ns[sample]) &&
            scan_wants_thread(scan, samples->thread[sample])) {
            rows->keys[KEY_THREAD] = samples->thread[sample];
            rows->keys[KEY_TYPE] = samples->source[sample];
            rows->keys[KEY_STACK] = samples->frame[sample];
            return ROW_READY;
        }
    }
    return ROW_END;
}

static struct cell frame_cell(const struct model *model, const struct model_frame *frame,
                              size_t column)
{
    if (column == MODULE)
        return text_cell(model->modules.items[frame->module].name);
    if (column == FUNCTION)
        return text_cell(model->functions.items[frame->function].name);
    struct model_location place = model_innermost(model, frame);
    switch (column) {
    case INNERMOST_FUNCTION:
        return text_cell(model->functions.items[place.function ?: frame->function].name);
    case SOURCE_FILE:
        return text_cell(model->files.items[place.file].path);
    case LINE:
        return cell_if(place.file, unsigned_cell(place.line));
    default:
        return unsigned_cell(frame->address);
    }
}

static struct cell cell(struct row_cursor *rows, size_t column)
{
    const struct scan *scan = (struct scan *)rows;
    const struct model *model = scan->model;
    const struct model_samples *samples = &model->samples;
    size_t sample = scan->selection->samples.items[scan->next - 1];
    switch (column) {
    case TIME:
        return unsigned_cell(samples->time_ns[sample]);
    case CPU:
        return cell_if(samples->cpu[sample] != SAMPLE_NO_CPU, unsigned_cell(samples->cpu[sample]));
    case THREAD ... MODE - 1:
        return thread_cell(model, samples->thread[sample], column - THREAD);
    case MODE:
        return text_cell(mode_names[samples->mode[sample]]);
    case SOURCE:
        return text_cell(model->sources.items[samples->source[sample]].name);
    case VALUE:
        return unsigned_cell(samples->period[sample]);
    case STACK_ID:
        return unsigned_cell(stack_id_of(samples->stack[sample], samples->ending[sample]));
    case SAMPLES:
        return unsigned_cell(sample_weight(model, sample).samples);
    case UNIT:
        return text_cell(model->sources.items[samples->source[sample]].unit);
    case SERVICE:
        return text_cell(
            model->processes.items[model->threads.items[samples->thread[sample]].process].service);
    default:
        return frame_cell(model, model_sample_frame(model, sample), column);
    }
}

const struct table_definition sample_table = {
    "samples",
    "Each sample of each source, and the CPU time that was not sampled.",
    MODEL_SAMPLES,
    TABLE_COLUMNS(columns),
    .time_column = "time_ns",
    .scan_size = sizeof(struct scan),
    .next = next,
    .cell = cell,
};
