// Reads and writes rows of the sample columns, while a model is being loaded.
#pragma once

#include "base/memory.h"
#include "model/model.h"

// New rows are not initialised.
static inline void samples_resize(struct model_samples *samples, size_t count)
{
    samples->count = count;
    if (count <= samples->capacity)
        return;
    samples->capacity = maximum(count, samples->capacity * 2 + 4096);
#define GROW(column)                                                                               \
    samples->column = reallocate(samples->column, samples->capacity, sizeof(*samples->column))
    GROW(time_ns);
    GROW(period);
    GROW(thread);
    GROW(stack);
    GROW(cpu);
    GROW(source);
    GROW(mode);
    GROW(ending);
#undef GROW
}

static inline void samples_deinit(struct model_samples *samples)
{
    void *columns[] = {samples->time_ns, samples->period, samples->thread,
                       samples->stack,   samples->frame,  samples->cpu,
                       samples->source,  samples->mode,   samples->ending};
    for (size_t i = 0; i < ARRAY_COUNT(columns); i++)
        free(columns[i]);
}

static inline struct trace_sample samples_get(const struct model_samples *samples, size_t i)
{
    return (struct trace_sample){samples->time_ns[i], samples->source[i], samples->period[i],
                                 samples->thread[i],  samples->cpu[i],    samples->mode[i],
                                 samples->stack[i],   samples->ending[i]};
}

static inline void samples_set(struct model_samples *samples, size_t i, struct trace_sample row)
{
    samples->time_ns[i] = row.time_ns;
    samples->period[i] = row.period;
    samples->thread[i] = (uint32_t)row.thread;
    samples->stack[i] = (uint32_t)row.stack;
    samples->cpu[i] = (uint16_t)row.cpu;
    samples->source[i] = (uint16_t)row.source;
    samples->mode[i] = (uint8_t)row.mode;
    samples->ending[i] = (uint8_t)(row.ending < STACK_ENDING_LIMIT ? row.ending : STACK_BAD_FRAME);
}
