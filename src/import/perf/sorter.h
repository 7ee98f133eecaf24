// Sorts a perf.data file's records by time.
//
// perf drains each CPU's ring in turn, and writes a mark after each round. Every record after a
// mark is later than every record before the previous mark, so those earlier records can be
// released.
#pragma once

#include "import/perf/file.h"

struct pending_record {
    uint64_t time, sequence;
    uint32_t type, misc;
    uint64_t offset;
    size_t start, size; // In the sorter's bodies.
};

// To initialise, zero the struct and set `file`.
struct perf_sorter {
    struct perf_file *file;
    VECTOR(struct pending_record) pending;
    struct buffer bodies;
    size_t next, ready; // The records in [next, ready) are sorted, and can be returned.
    uint64_t sequence, latest, latest_at_last_mark;
    bool ended;
};

void perf_sorter_deinit(struct perf_sorter *sorter);
// As perf_file_next, but only the kernel's records, and each has been checked against its event.
MUST_CHECK struct error *perf_sorter_next(struct perf_sorter *sorter, struct perf_record *ret);
