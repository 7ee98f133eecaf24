// What an extract says of the selection that it holds, and of the recording that it was taken from.
//
// An extract keeps that recording's clock and totals, and selections of it start from the same
// bounds. A report on the extract therefore equals the report on the recording under that filter.
#pragma once

#include "model/time_ranges.h"
#include "trace/rows.h"

#define PROPERTY_EXTRACT "extract"
#define PROPERTY_EXTRACT_NARROWS "extract_narrows"
#define PROPERTY_EXTRACT_FROM "extract_from_ns"
#define PROPERTY_EXTRACT_TO "extract_to_ns"
#define PROPERTY_EXTRACT_SOURCE "extract_source"
#define PROPERTY_EXTRACT_SOURCE_KIND "extract_source_kind"
#define PROPERTY_EXTRACT_SPANS "extract_has_spans"
#define PROPERTY_EXTRACT_ARGUMENTS "extract_has_arguments"
#define PROPERTY_WHOLE_DURATION "whole_duration_ns"
#define PROPERTY_WHOLE_EVENTS "whole_events"
#define PROPERTY_WHOLE_CPU "whole_cpu_ns"
#define PROPERTY_WHOLE_KERNEL "whole_kernel_ns"

// In a trace that is not an extract, `filter` is NULL and the bounds keep everything.
struct model_extract {
    const char *filter; // As flags. Empty if it has the whole recording.
    unsigned narrows;   // These four are as in `struct selection`.
    uint64_t from_ns, to_ns;
    uint32_t source;
    uint64_t source_kind;     // If waits or events have taken the place of the samples.
    struct time_ranges times; // Of any thread, if it was narrowed by --within.
    bool has_spans;           // The timeline is stored, as the selected events do not add up to it.
    bool lacks_arguments;     // analysis/withhold has removed the commands' arguments.
    VECTOR(struct trace_sample) unsampled; // Until they join the samples.
};
