// One of the kernel's records in a perf.data file, and the fields that its event gave it.
#pragma once

#include "import/perf/description.h"

#define PERF_NO_CPU UINT32_MAX
// Newer than some of the headers that we build with.
#define RECORD_DEFERRED_CHAIN 22
#define CONTEXT_USER_DEFERRED ((uint64_t)-640)

struct perf_record {
    uint32_t type, misc;
    struct bytes body;
    uint64_t offset; // In the file; of the compressed record, if it was inside one.
};

// The fields that any record may carry. A missing field is zero, unless noted.
struct perf_origin {
    size_t event; // The event's index.
    uint64_t time;
    uint32_t pid, tid;
    uint32_t cpu; // Or PERF_NO_CPU.
};

struct perf_sample {
    struct perf_origin origin;
    uint64_t ip, period;
    struct fields counts;    // PERF_SAMPLE_READ, in the event's read format.
    struct fields callchain; // Its addresses.
    struct fields branches;  // Its perf_branch_entry structures, from the latest.
    uint64_t abi;
    struct fields registers;
    struct bytes stack;
    bool stack_is_full;
};

// Whether a time says when its record happened. What perf makes up has time 0 or all ones, and the
// totals of `perf record --off-cpu` have the highest times, so that they come last.
static inline bool perf_time_is_real(uint64_t time)
{
    return time && time < UINT64_MAX << 32;
}

// These functions return false if the record is too short for its event's fields.
bool perf_parse_sample(const struct perf_description *description, const struct perf_record *record,
                       struct perf_sample *ret);
// For a record of any type.
bool perf_parse_origin(const struct perf_description *description, const struct perf_record *record,
                       struct perf_origin *ret);
