#include "capture/event_watch.h"

#include "trace/block_reader.h"

void event_watch_deinit(struct event_watch *watch)
{
    vector_deinit(&watch->chosen);
    event_types_deinit(&watch->types);
}

static void *cookie_of(const struct event_watch *watch, uint64_t type)
{
    return type < watch->chosen.count ? watch->chosen.items[type].cookie : NULL;
}

void event_watch_define(struct event_watch *watch, const struct trace_event_type *row)
{
    uint64_t id = row->id;
    if (!event_types_add(&watch->types, row))
        return;
    // Copies the type, because the original moves as types are added.
    const struct event_type *type =
        arena_copy(&watch->types.arena, &watch->types.by_id.items[id], sizeof(*type));
    *vector_slot(&watch->chosen, id) = watch->choose(watch->context, type);
}

void event_watch_event(struct event_watch *watch, struct sender *sender,
                       const struct message *origin, uint32_t type,
                       const struct event_value *values)
{
    void *cookie = cookie_of(watch, type);
    if (cookie && origin->time_ns >= watch->from_ns)
        watch->see(watch->context, sender, cookie,
                   &(struct watched_event){origin->time_ns, origin->pid, origin->tid, values});
}

static bool is_of_interest(const struct event_watch *watch, const struct trace_event_block *block)
{
    if (block->last_ns < watch->from_ns)
        return false;
    // Each layout is a type, a number of fields and a mask.
    for (struct cursor layouts = cursor_over(block->layouts); layouts.left && !layouts.overrun;) {
        if (cookie_of(watch, cursor_varint(&layouts)))
            return true;
        cursor_varint(&layouts);
        cursor_varint(&layouts);
    }
    return false;
}

static bool passes_a_gate(const struct watched_type *type, const struct event_value *values)
{
    for (size_t i = 0; i < type->gate_count; i++)
        if (values[type->gates[i].field].number - type->gates[i].low <= type->gates[i].width)
            return true;
    return !type->gate_count;
}

void event_watch_block(struct event_watch *watch, struct sender *sender, uint32_t pid, uint32_t tid,
                       const struct trace_event_block *block)
{
    if (!is_of_interest(watch, block))
        return;
    CLEANUP(event_stream_deinit) struct event_stream stream;
    event_stream_init(&stream, &watch->types, (struct id_limits){SIZE_MAX, SIZE_MAX});
    struct block_reader *reader = block_reader_create(&stream, (struct waiting_block){block});
    while (block->last_ns >= watch->from_ns && block_reader_decode(reader, &stream)) {
        for (const struct stream_event *event = reader->next; event < reader->end; event++) {
            const struct watched_type *type = &watch->chosen.items[event->type_id];
            uint64_t time_ns = event->context.time_ns;
            if (type->cookie && passes_a_gate(type, event->values) && time_ns >= watch->from_ns)
                watch->see(watch->context, sender, type->cookie,
                           &(struct watched_event){time_ns, pid, tid, event->values});
        }
    }
    block_reader_destroy(reader);
}
