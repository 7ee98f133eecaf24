#include "capture/event_messages.h"

#include "capture/event_watch.h"

// Copies `bytes` to `*next`, and steps over them.
static const uint8_t *stow(uint8_t **next, const void *data, size_t size)
{
    uint8_t *start = *next;
    if (size)
        *next = mempcpy(start, data, size);
    return start;
}

struct event_layout capture_define_event(struct capture *capture, const struct event_type *type)
{
    AUTO_VECTOR struct buffer fields = {0};
    event_type_encode_fields(type, &fields);
    size_t provider_size = strlen(type->provider) + 1, name_size = strlen(type->name) + 1;
    struct row_message *message =
        queue_add(capture->queue, (struct message){.kind = MESSAGE_ROW},
                  sizeof(*message) + provider_size + name_size + fields.count);
    message->table = TRACE_EVENT_TYPES;
    struct trace_event_type *row = &message->row.event_type;
    *row = (struct trace_event_type){.id = ++capture->event_type_count,
                                     .level = type->level,
                                     .keywords = type->keywords,
                                     .opcode = type->opcode};
    uint8_t *next = (uint8_t *)(message + 1);
    row->provider = (const char *)stow(&next, type->provider, provider_size);
    row->name = (const char *)stow(&next, type->name, name_size);
    row->fields = (struct bytes){stow(&next, fields.items, fields.count), fields.count};
    if (capture->event_watch)
        event_watch_define(capture->event_watch, row);
    return event_type_layout(type, capture->event_type_count);
}

void capture_event(struct capture *capture, struct message origin,
                   const struct event_layout *layout, const struct event_value *values)
{
    size_t size = sizeof(struct event_message) + layout->field_count * sizeof(*values);
    for (unsigned i = 0; i < layout->field_count; i++)
        size += layout->variable >> i & 1 ? values[i].size : 0;
    origin.kind = MESSAGE_EVENT;
    struct event_message *message = queue_add(capture->queue, origin, size);
    message->layout = *layout;
    uint8_t *next = (uint8_t *)(message->values + layout->field_count);
    for (unsigned i = 0; i < layout->field_count; i++) {
        message->values[i] = values[i];
        if (layout->variable >> i & 1)
            message->values[i].data = stow(&next, values[i].data, values[i].size);
    }
    capture->events++;
    if (capture->event_watch)
        event_watch_event(capture->event_watch, capture, &origin, layout->type, values);
}

void capture_event_block(struct capture *capture, uint32_t pid, uint32_t tid,
                         const struct trace_event_block *block)
{
    struct event_block_message *message = queue_add(
        capture->queue, (struct message){0, MESSAGE_EVENT_BLOCK, block->time_ns, pid, tid},
        sizeof(*message) + block->layouts.size + block->tags.size + block->times.size +
            block->contexts.size + block->values.size);
    struct trace_event_block *copy = &message->block;
    *copy = *block;
    uint8_t *next = (uint8_t *)(message + 1);
    struct bytes *columns[] = {&copy->layouts, &copy->tags, &copy->times, &copy->contexts,
                               &copy->values};
    for (size_t i = 0; i < ARRAY_COUNT(columns); i++)
        columns[i]->data = stow(&next, columns[i]->data, columns[i]->size);
    capture->events += block->count;
    if (capture->event_watch)
        event_watch_block(capture->event_watch, capture, pid, tid, block);
}

// As a finished row, since the resolver would make up a thread for an event.
void capture_threadless_block(struct capture *capture, struct trace_event_block block)
{
    struct bytes *columns[] = {&block.layouts, &block.tags, &block.times, &block.contexts,
                               &block.values};
    size_t size = sizeof(struct row_message);
    for (size_t i = 0; i < ARRAY_COUNT(columns); i++)
        size += columns[i]->size;
    struct row_message *message =
        queue_add(capture->queue, (struct message){.kind = MESSAGE_ROW}, size);
    uint8_t *next = (uint8_t *)(message + 1);
    for (size_t i = 0; i < ARRAY_COUNT(columns); i++)
        columns[i]->data = stow(&next, columns[i]->data, columns[i]->size);
    message->table = TRACE_EVENT_BLOCKS;
    message->row.event_block = block;
    capture->events += block.count;
}
