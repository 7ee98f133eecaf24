#include "trace_writer/renumbering.h"

#include "base/numbers.h"

static uint64_t new_id(stack_renumberer *renumber, void *context, uint64_t id)
{
    return renumber && id ? renumber(context, (uint32_t)minimum(id, (uint64_t)UINT32_MAX)) : id;
}

void renumber_block(struct trace_event_block *block, struct block_renumbering ids,
                    struct buffer *storage)
{
    storage->count = 0;
    for (struct cursor layouts = cursor_over(block->layouts); layouts.left;) {
        buffer_append_varint(storage, new_id(ids.type, ids.context, cursor_varint(&layouts)));
        buffer_append_varint(storage, cursor_varint(&layouts));
        buffer_append_varint(storage, cursor_varint(&layouts));
    }
    size_t layouts_size = storage->count;
    block->thread = new_id(ids.thread, ids.context, block->thread);
    struct cursor tags = cursor_over(block->tags), contexts = cursor_over(block->contexts);
    while (tags.left && contexts.left) {
        uint64_t tag = cursor_varint(&tags);
        if (tag & TAG_THREAD)
            buffer_append_varint(storage,
                                 new_id(ids.thread, ids.context, cursor_varint(&contexts)));
        if (tag & TAG_CPU)
            buffer_append_varint(storage, cursor_varint(&contexts));
        if (tag & TAG_STACK) {
            buffer_append_varint(storage, new_id(ids.stack, ids.context, cursor_varint(&contexts)));
            buffer_append_varint(storage, cursor_varint(&contexts));
        }
    }
    struct cursor stored = cursor_over(buffer_bytes(storage));
    block->layouts = cursor_bytes(&stored, layouts_size);
    block->contexts = cursor_bytes(&stored, stored.left);
}

void renumber_stacks(uint32_t table, union trace_row *row, stack_renumberer *renumber,
                     void *context, struct buffer *storage)
{
    if (table == TRACE_SAMPLES && row->sample.stack)
        row->sample.stack = renumber(context, (uint32_t)row->sample.stack);
    else if (table == TRACE_EVENT_BLOCKS)
        renumber_block(&row->event_block, (struct block_renumbering){renumber, .context = context},
                       storage);
}

static void offset(uint64_t *id, uint32_t by)
{
    *id += *id ? by : 0;
}

static void offset_definition(uint32_t table, union trace_row *row, struct stack_id_counts by)
{
    if (table == TRACE_MODULES) {
        offset(&row->module.id, by.modules);
    } else if (table == TRACE_FUNCTIONS) {
        offset(&row->function.id, by.functions);
        offset(&row->function.module, by.modules);
    } else if (table == TRACE_FRAMES) {
        offset(&row->frame.id, by.frames);
        offset(&row->frame.module, by.modules);
        offset(&row->frame.function, by.functions);
    } else if (table == TRACE_STACKS) {
        offset(&row->stack.id, by.stacks);
        offset(&row->stack.parent, by.stacks);
        offset(&row->stack.frame, by.frames);
    } else if (table == TRACE_HANDLERS) {
        offset(&row->handler.module, by.modules);
    }
}

static uint32_t offset_stack(void *offsets, uint32_t stack)
{
    return stack + ((const struct stack_id_counts *)offsets)->stacks;
}

void offset_chunk_ids(struct chunk_packer *packer, struct stack_id_counts offsets,
                      const struct chunk_header *header, const void *stored,
                      chunk_observer *observer, void *context)
{
    uint32_t table = header->table;
    // If earlier generations had no module, they had no function, frame or stack either.
    if (!offsets.modules ||
        !(table_is_of_generation(table) || table == TRACE_SAMPLES || table == TRACE_EVENT_BLOCKS)) {
        observer(context, header, stored);
        return;
    }
    CLEANUP(column_encoder_deinit) struct column_encoder rows = {trace_schema(table)};
    AUTO_VECTOR struct buffer storage = {0};
    struct column_decoder decoder;
    union trace_row row;
    chunk_unpack(packer, header, stored, &decoder, &row);
    while (column_decoder_next(&decoder, &row)) {
        union trace_row changed = row;
        offset_definition(table, &changed, offsets);
        renumber_stacks(table, &changed, offset_stack, &offsets, &storage);
        column_encoder_add(&rows, &changed);
    }
    struct chunk_header packed = chunk_pack(packer, table, &rows);
    observer(context, &packed, packer->stored.items);
}
