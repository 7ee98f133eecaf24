#include "tables/scan.h"

// Frames are prefetched this many samples ahead, as a large trace's frames outgrow the cache.
#define FETCHED_AHEAD 8

// In the order of `enum sample_column`.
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

static struct cell cell(struct row_cursor *rows, size_t column)
{
    const struct scan *scan = (struct scan *)rows;
    return sample_cell(scan->model, scan->selection->samples.items[scan->next - 1], column);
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
