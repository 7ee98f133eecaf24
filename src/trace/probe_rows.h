// A probe's record as a row of the trace, and back.
#pragma once

#include <kerntide/detail/probe_record.h>

#include "base/arena.h"
#include "trace/rows.h"

// Sets the row's total, extremes and buckets. The last point into `storage`.
void probe_row_set_record(struct trace_probe *row, const struct kt_probe_record *record,
                          struct buffer *storage);
// Returns how many passes the row has. A malformed row has only the passes before the fault.
uint64_t probe_row_add_to(const struct trace_probe *row, struct kt_probe_record *sum);
// The copy's text and bytes are in `arena`.
struct trace_probe probe_row_copy(const struct trace_probe *row, struct arena *arena);

// A timed function's binary, or the kernel module of a compiled probe. NULL for a program's.
static inline const char *probe_row_module(const struct trace_probe *row)
{
    return *row->binary ? row->binary : row->pid ? NULL : row->owner;
}
