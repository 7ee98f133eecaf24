// The values of one sample or its thread, for the tables and for the keys of a report.
#pragma once

#include "select/selection.h"

enum thread_column {
    THREAD_PID,
    THREAD_TID,
    THREAD_PROCESS,
    THREAD_NAME,
    THREAD_COLUMN_COUNT,
};

// `column` is an `enum thread_column`.
static inline struct cell thread_cell(const struct model *model, uint32_t thread, size_t column)
{
    struct thread_names names = model_thread_names(model, thread);
    if (column <= THREAD_TID)
        return unsigned_cell(column == THREAD_PID ? names.pid : names.tid);
    return text_cell(column == THREAD_PROCESS ? names.process : names.thread);
}

// In the order of the table's columns.
enum sample_column {
    SAMPLE_TIME,
    SAMPLE_CPU,
    SAMPLE_PID,
    SAMPLE_TID,
    SAMPLE_PROCESS,
    SAMPLE_THREAD,
    SAMPLE_MODE,
    SAMPLE_SOURCE,
    SAMPLE_VALUE,
    SAMPLE_MODULE,
    SAMPLE_FUNCTION,
    SAMPLE_STACK_ID,
    SAMPLE_COUNT,
    SAMPLE_UNIT,
    SAMPLE_SERVICE,
    SAMPLE_INNERMOST_FUNCTION,
    SAMPLE_FILE,
    SAMPLE_LINE,
    SAMPLE_ADDRESS,
};

// Text is the model's own, so two cells of it are equal exactly when their pointers are.
struct cell sample_cell(const struct model *model, size_t sample, enum sample_column column);
