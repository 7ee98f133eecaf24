#include "capture/event_messages.h"

#include "capture/event_watch.h"

struct event_layout send_event_type(struct sender *sender, const struct event_type *type)
{
    AUTO_VECTOR struct buffer fields = {0};
    event_type_encode_fields(type, &fields);
    struct trace_event_type row = {.id = ++sender->event_type_count,
                                   .provider = type->provider,
                                   .name = type->name,
                                   .level = type->level,
                                   .keywords = type->keywords,
                                   .opcode = type->opcode,
                                   .fields = buffer_bytes(&fields)};
    send_row(sender, TRACE_EVENT_TYPES, (union trace_row){.event_type = row});
    if (sender->event_watch)
        event_watch_define(sender->event_watch, &row);
    return event_type_layout(type, sender->event_type_count);
}

void send_event(struct sender *sender, struct message origin, const struct event_layout *layout,
                const struct event_value *values)
{
    size_t size = sizeof(struct event_message) + layout->field_count * sizeof(*values);
    for (unsigned i = 0; i < layout->field_count; i++)
        size += layout->variable >> i & 1 ? values[i].size : 0;
    origin.kind = MESSAGE_EVENT;
    struct event_message *message = send_message(sender, origin, size);
    message->layout = *layout;
    uint8_t *next = (uint8_t *)(message->values + layout->field_count);
    for (unsigned i = 0; i < layout->field_count; i++) {
        message->values[i] = values[i];
        if (!(layout->variable >> i & 1))
            continue;
        message->values[i].data = next;
        if (values[i].size)
            next = mempcpy(next, values[i].data, values[i].size);
    }
    sender->sent.events++;
    if (sender->event_watch)
        event_watch_event(sender->event_watch, sender, &origin, layout->type, values);
}

void send_event_block(struct sender *sender, uint32_t pid, uint32_t tid,
                      const struct trace_event_block *block)
{
    send_thread_row(sender, (struct message){.time_ns = block->time_ns, .pid = pid, .tid = tid},
                    TRACE_EVENT_BLOCKS, (union trace_row){.event_block = *block});
    if (sender->event_watch)
        event_watch_block(sender->event_watch, sender, pid, tid, block);
}
