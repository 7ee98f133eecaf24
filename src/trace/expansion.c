#include "trace/expansion.h"

#include "base/text.h"
#include "trace/schema.h"

static const struct {
    const char *what;
    uint64_t allowance, per_byte;
} limits[EXPANSION_MEASURE_LIMIT] = {
    [EXPANSION_BYTES] = {"bytes", 512 * MIB, 1024},
    [EXPANSION_MEASUREMENTS] = {"samples and readings", 16000000, 64},
    [EXPANSION_EVENT_BLOCKS] = {"blocks of events", 16000, 1},
    [EXPANSION_STACK_NODES] = {"stack nodes", 16000000, 64},
    [EXPANSION_OTHER_ROWS] = {"names, frames and other rows", 1000000, 8},
};

static enum expansion_measure measure_of(uint32_t table)
{
    switch (table) {
    case TRACE_SAMPLES:
    case TRACE_INTERRUPTS:
    case TRACE_SWITCHES:
    case TRACE_COUNTER_VALUES:
    case TRACE_PMC_INTERVALS:
        return EXPANSION_MEASUREMENTS;
    case TRACE_EVENT_BLOCKS:
        return EXPANSION_EVENT_BLOCKS;
    case TRACE_STACKS:
        return EXPANSION_STACK_NODES;
    default:
        return EXPANSION_OTHER_ROWS;
    }
}

void expansion_add(struct expansion *expansion, const struct chunk_header *header)
{
    // The reader never unpacks such chunks.
    if (!trace_schema(header->table) || header->payload_size > CHUNK_MAX_SIZE)
        return;
    expansion->totals[EXPANSION_BYTES] += header->payload_size;
    // A row takes a byte at least.
    expansion->totals[measure_of(header->table)] += minimum(header->rows, header->payload_size);
}

struct error *expansion_check(const struct expansion *expansion, uint64_t file_size,
                              const char *name)
{
    for (size_t i = 0; i < EXPANSION_MEASURE_LIMIT; i++) {
        uint64_t limit = limits[i].allowance + limits[i].per_byte * file_size;
        if (expansion->totals[i] > limit)
            return error_failure("%s expands to more than %s %s, the limit for a trace of %s; no "
                                 "recording does that, so check where it came from",
                                 name, format_count(limit).text, limits[i].what,
                                 format_size(file_size).text);
    }
    return NULL;
}
