// Reads the records of a perf.data file in the order that they were written: in file mode or pipe
// mode, compressed or not. Memory does not grow with the file, or with any size that it claims.
#pragma once

#include <stdio.h>
#include <zstd.h>

#include "import/perf/record.h"

// perf's mark that it has drained every ring once more. It is the only one of perf's own record
// types that the reader returns.
#define PERF_RECORD_FINISHED_ROUND 68

// A zeroed file is not open.
struct perf_file {
    struct perf_description description;
    bool is_cut;          // The data ends before it should, or perf never finished the file.
    bool lacks_trailer;   // The data is whole, but the sections after it are not.
    uint64_t trace_bytes; // The size of processor traces, which are skipped.

    FILE *stream;
    uint64_t offset, data_end;
    // The data section, saved while records that belong before it are read.
    uint64_t later_offset, later_end;
    bool is_looking_ahead, has_looked_ahead, has_begun;
    struct buffer record;
    struct buffer pieces; // Of a record that simpleperf split.
    ZSTD_DStream *inflater;
    ZSTD_inBuffer compressed;
    uint64_t compressed_offset;
    struct buffer inflated;
    size_t inflated_used;
    uint64_t inflated_bytes, inflated_records; // So far.
};

bool is_perf_data(struct bytes start);

// Reads `fd` from its start. The descriptor must be seekable, and stays the caller's.
MUST_CHECK struct error *perf_file_init(struct perf_file *file, int fd);
void perf_file_deinit(struct perf_file *file);

// The record lasts until the next call. At the end, its type is 0.
MUST_CHECK struct error *perf_file_next(struct perf_file *file, struct perf_record *ret);

RETURNS_ERROR struct error *perf_malformed(uint64_t offset, const char *problem);
