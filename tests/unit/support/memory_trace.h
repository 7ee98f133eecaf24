// Traces that are written and read without touching a disk.
#pragma once

#include "model/model.h"
#include "trace/reader.h"
#include "trace_writer/writer.h"

struct memory_trace {
    int fd;
    struct trace_writer *writer;
};

// A `max_size` of 0 is no limit.
struct memory_trace memory_trace_start(uint64_t max_size);
// Ends, seals and releases the trace. The caller frees its bytes.
struct buffer memory_trace_finish(struct memory_trace *trace);
// The same, but gives the model of it.
struct model *memory_trace_load(struct memory_trace *trace);

#define WRITE_ROW(trace, table, type, ...)                                                         \
    trace_write((trace)->writer, table, &(struct trace_##type){__VA_ARGS__})

MUST_CHECK struct error *try_reading(struct bytes file, struct trace_reader **ret);
// Passes the rows of one table to `handler`.
struct trace_health read_table(struct bytes file, enum trace_table table,
                               trace_row_handler *handler, void *context);
