#include "trace_writer/batch.h"

#include "base/memory.h"
#include "trace_writer/row_totals.h"

struct batch *batch_create(void)
{
    struct batch *batch = allocate(1, sizeof(*batch));
    for (uint32_t table = 1; table < TRACE_TABLE_LIMIT; table++)
        batch->tables[table].schema = trace_schema(table);
    return batch;
}

void batch_destroy(struct batch *batch)
{
    for (uint32_t table = 1; table < TRACE_TABLE_LIMIT; table++)
        column_encoder_deinit(&batch->tables[table]);
    chunk_packer_deinit(&batch->packer);
    vector_deinit(&batch->chunks);
    free(batch);
}

size_t batch_add(struct batch *batch, enum trace_table table, const void *row)
{
    totals_add_row(&batch->totals, table, row);
    struct column_encoder *encoder = &batch->tables[table];
    size_t before = encoder->size;
    column_encoder_add(encoder, row);
    batch->size += encoder->size - before;
    return encoder->size - before;
}

void batch_pack(struct batch *batch)
{
    batch->size = batch->chunks.count = batch->chunk_count = 0;
    for (uint32_t table = 1; table < TRACE_TABLE_LIMIT; table++) {
        if (!batch->tables[table].rows)
            continue;
        struct chunk_header header = chunk_pack(&batch->packer, table, &batch->tables[table]);
        buffer_append(&batch->chunks, &header, sizeof(header));
        buffer_append(&batch->chunks, batch->packer.stored.items, header.stored_size);
        batch->chunk_count++;
    }
}

static void move_count(uint64_t *from, uint64_t *to)
{
    *to += *from;
    *from = 0;
}

void batch_settle(struct batch *batch, enum trace_table table, struct totals *outcome)
{
    if (table == TRACE_SAMPLES) {
        move_count(&batch->totals.samples, &outcome->samples);
    } else if (table == TRACE_EVENT_BLOCKS) {
        move_count(&batch->totals.events, &outcome->events);
    } else if (table == TRACE_INCIDENTS) {
        move_count(&batch->totals.lost_samples, &outcome->lost_samples);
        move_count(&batch->totals.lost_events, &outcome->lost_events);
    }
}
