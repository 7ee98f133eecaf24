// An activity is drawn whole if its start is selected. Any other event is an instant.
#include "select/events.h"
#include "analysis/events/field_list.h"
#include "base/memory.h"
#include "model/deep_stacks.h"
#include "render/trace_event/items.h"

struct event_writer {
    struct item_writer *items;
    bool *named_threads;
    struct field_lister fields;
    struct buffer stack;
    uint64_t deep_frames; // How many frames of deep stacks have been written.
};

// Adds the stack as the last member of "args", which is still open.
static void put_stack(struct event_writer *writer, const struct stream_event *event)
{
    const struct model *model = writer->items->selection->model;
    struct buffer *text = &writer->stack;
    text->count = 0;
    uint32_t id = event->context.stack;
    bool shortened = model_must_shorten(model, id, &writer->deep_frames);
    for (size_t count = 0; id; id = model->stacks.items[id].parent) {
        if (shortened && count++ == KEPT_INNER_FRAMES) {
            buffer_append_text(text, " < " OMITTED_NAME);
            id = model_deep_stack(model, event->context.stack)->outer_part;
        }
        buffer_append_text(text, text->count ? " < " : "");
        buffer_append_text(text,
                           model->functions.items[model_leaf_frame(model, id)->function].name);
    }
    if (event->context.ending != STACK_COMPLETE)
        buffer_append_text(text, " < " TRUNCATED_NAME);
    put_item_text(writer->items,
                  event->type->field_count ? ",\"[stack]\":" : "\"[stack]\":", buffer_text(text));
}

// `start` is NULL for an instant. For a stop outside the selection, only the time is written.
static void put_event(struct event_writer *writer, const struct stream_event *event,
                      const struct activity_end *start, bool is_left_out)
{
    struct item_writer *items = writer->items;
    uint32_t id = is_left_out ? start->thread : event->context.thread;
    struct thread_names thread = model_thread_names(items->selection->model, id);
    struct track_id track = {thread.pid, thread.tid};
    if (thread.is_known && !writer->named_threads[id])
        name_track(items, track, thread.process, thread.thread);
    writer->named_threads[id] = true;
    char phase = !start ? 'i' : event->type->opcode == OPCODE_START ? 'b' : 'e';
    begin_item(items, phase, track, event->type->name, event->context.time_ns);
    put_item_text(items, ",\"cat\":", event->type->provider);
    if (start) {
        // A program may use one id for several activities at once, but a viewer needs unique ids.
        put_item_number(items, ",\"id2\":{\"local\":\"", start->id);
        put_item_number(items, ".", start->tid);
        put_item_number(items, ".", start->time_ns);
    }
    buffer_append_text(&items->out, start             ? "\"}"
                                    : thread.is_known ? ",\"s\":\"t\""
                                                      : ",\"s\":\"g\"");
    buffer_append_text(&items->out, is_left_out ? ",\"args\":{" : ",\"args\":");
    if (!is_left_out) {
        append_fields(&items->out, &writer->fields, event, NULL);
        items->out.count -= strlen("}");
        if (event->context.stack)
            put_stack(writer, event);
    }
    end_item(items, "}}");
}

void write_event_items(struct item_writer *items)
{
    const struct model *model = items->selection->model;
    AUTO_FREE bool *named_threads = allocate(model->threads.count, sizeof(*named_threads));
    struct event_writer writer = {items, named_threads, {VALUE_JSON}};
    CLEANUP(selected_events_deinit) struct selected_events events;
    selected_events_init(&events, items->selection, NULL, EVENTS_WITH_WHOLE_ACTIVITIES);
    for (const struct stream_event *event;
         !ferror_unlocked(items->file) && (event = selected_events_next_event(&events));) {
        const struct activity_end *start = event->type->opcode ? events.feed.start : NULL;
        bool is_whole = start && !start->is_left_out;
        put_event(&writer, event, is_whole ? start : NULL, is_whole && events.is_left_out);
    }
    vector_for_each (incident, &model->incidents) {
        struct loss_event room;
        if (incident_loses_events(incident->kind) && selection_has_loss(items->selection, incident))
            put_event(&writer, loss_as_event(incident, &room), NULL, false);
    }
    field_lister_deinit(&writer.fields);
    vector_deinit(&writer.stack);
}
