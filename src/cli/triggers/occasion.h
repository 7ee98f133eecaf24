// Why a condition saved a trace, and which part of it is the incident: written into the trace as it
// is saved, so that a report can lead straight there.
#pragma once

#include "model/model.h"
#include "table/table.h"
#include "trace_writer/writer.h"

// The times are the recording's, before its start is overwritten. They may be equal.
void write_occasion(struct trace_writer *writer, const char *cause, uint64_t from_ns,
                    uint64_t to_ns);
// Adds nothing for a trace that no condition saved.
void add_occasion_headline(const struct model *model, struct answer *answer);
