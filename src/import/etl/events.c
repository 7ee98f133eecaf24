#include "import/etl/importer.h"

void etl_events_deinit(struct etl_events *events)
{
    event_encoder_deinit(&events->encoder);
    id_map_deinit(&events->fixed_type_numbers);
    vector_deinit(&events->fixed_types);
}

struct event_context context_of(struct etl_importer *importer, struct due_record due,
                                const struct thread *thread)
{
    struct event_context context = {due.time_ns, thread ? (uint32_t)thread->row.id : 0,
                                    due.record->cpu};
    if (raw_stack_is_empty(due.stack))
        return context;
    importer->frames.stack.count = 0;
    push_frames(importer, thread ? thread->process : NULL, *due.stack, false);
    context.stack = stack_tree_intern(&importer->frames.stacks, &importer->frames.stack);
    return context;
}

struct thread *writing_thread(struct etl_importer *importer, struct due_record due)
{
    if (due.record->tid != NO_ID || due.record->pid != NO_ID)
        return find_thread(importer, due.record->pid, due.record->tid, due.time_ns);
    uint32_t running = vector_slot(&importer->cpus, due.record->cpu)->thread;
    return running ? importer->tasks.threads.items[running - 1] : NULL;
}

struct event_layout define_event_type(struct etl_importer *importer, const struct event_type *type)
{
    AUTO_VECTOR struct buffer fields = {0};
    event_type_encode_fields(type, &fields);
    uint32_t id = ++importer->events.type_count;
    trace_write(importer->writer, TRACE_EVENT_TYPES,
                &(struct trace_event_type){id, type->level, type->keywords, type->opcode,
                                           type->provider, type->name, buffer_bytes(&fields)});
    return event_type_layout(type, id);
}

void flush_events(struct etl_importer *importer)
{
    if (!importer->events.encoder.block.count)
        return;
    struct trace_event_block block = event_encoder_take(&importer->events.encoder);
    trace_write(importer->writer, TRACE_EVENT_BLOCKS, &block);
}

void write_laid_out(struct etl_importer *importer, const struct event_layout *layout,
                    struct event_context context, const struct event_value *values)
{
    if (!event_encoder_accepts(&importer->events.encoder, context.time_ns))
        flush_events(importer);
    event_encoder_add(&importer->events.encoder, layout, &context, values);
}

void write_event(struct etl_importer *importer, const struct event_type *type,
                 struct event_context context, const struct event_value *values)
{
    uint32_t number = id_map_number(&importer->events.fixed_type_numbers, 0, (uintptr_t)type);
    struct event_layout *layout = vector_slot(&importer->events.fixed_types, number);
    if (!layout->type)
        *layout = define_event_type(importer, type);
    write_laid_out(importer, layout, context, values);
}
