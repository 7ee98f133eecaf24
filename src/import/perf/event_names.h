// The names of a perf.data file's events.
//
// A recent perf names each event. An older one, and simpleperf, only list names by type and config:
// in the formats of the tracepoints, or in a table of event types.
#pragma once

#include "import/perf/description.h"

void perf_name_config(struct perf_description *description, uint32_t type, uint64_t config,
                      struct bytes name);
// Entries of a tracepoint's ID and its name: a section of an old header, or one record of a pipe.
void perf_add_event_types(struct perf_description *description, struct bytes entries);
bool is_tracing_data(struct bytes data);
// Reads names up to the first damage, which is no error since the samples do not need them.
void perf_add_tracing_data(struct perf_description *description, struct bytes data);

// The name that perf would give the event. The string lives as long as the description.
const char *perf_event_name(struct perf_description *description, const struct perf_event *event);
