// How much a trace may unpack to, so that a small file cannot ask for all of a machine's memory.
//
// Each limit is an allowance that any file has, plus a share for each of its bytes. A recording's
// times are noisy, which keeps its rows from compressing anywhere near so far.
#pragma once

#include <stdbool.h>

#include "base/error.h"
#include "trace/layout.h"

enum expansion_measure {
    EXPANSION_BYTES,
    EXPANSION_MEASUREMENTS,
    EXPANSION_EVENT_BLOCKS,
    EXPANSION_STACK_NODES, // A recursion has one for each level, and they compress to nothing.
    EXPANSION_OTHER_ROWS,
    EXPANSION_MEASURE_LIMIT,
};

struct expansion {
    uint64_t totals[EXPANSION_MEASURE_LIMIT];
};

void expansion_add(struct expansion *expansion, const struct chunk_header *header);
MUST_CHECK struct error *expansion_check(const struct expansion *expansion, uint64_t file_size,
                                         const char *name);
