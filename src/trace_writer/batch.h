// Rows that go into a trace together, as one chunk for each table.
#pragma once

#include "base/totals.h"
#include "trace_writer/chunk_packer.h"

struct batch {
    struct column_encoder tables[TRACE_TABLE_LIMIT];
    struct totals totals;
    size_t size; // Before compression.

    struct chunk_packer packer;
    struct buffer chunks; // Each after its header.
    uint64_t chunk_count;
};

struct batch *batch_create(void);
void batch_destroy(struct batch *batch);

// `row` is the struct that goes with `table`. Returns the bytes that it added.
size_t batch_add(struct batch *batch, enum trace_table table, const void *row);
// Empties the batch's tables into `chunks`. Any thread may call this.
void batch_pack(struct batch *batch);
// Adds the counts of one table's rows to `outcome`, and forgets them.
void batch_settle(struct batch *batch, enum trace_table table, struct totals *outcome);
