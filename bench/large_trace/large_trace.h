// Makes traces that would take too long to record, with the recorder's own writer.
#pragma once

#include "base/numbers.h"
#include "model/model.h"
#include "trace_writer/writer.h"

// As the recorder does, by the trace's own clock.
#define FLUSH_PERIOD_NS (NS_PER_SECOND / 2)
#define FIRST_TID 1000
#define CPUS 16

struct large_trace {
    struct trace_writer *writer;
    const struct model *seed; // A real recording, whose definitions have been copied.
    uint64_t rows;            // How many samples or events to write.
    uint32_t threads, libraries;
    uint64_t draws;
};

// The same in every run.
static inline uint32_t random_below(struct large_trace *trace, size_t limit)
{
    return (uint32_t)(hash_integer(hash_integer(++trace->draws)) % limit);
}

// Each returns the time of its last row.
uint64_t write_samples(struct large_trace *trace);
uint64_t write_requests(struct large_trace *trace);
uint64_t write_reads(struct large_trace *trace);
uint64_t write_switches(struct large_trace *trace);
uint64_t write_handoffs(struct large_trace *trace);
