#include "render/events/timeline.h"

#include <inttypes.h>

#include "analysis/events/values.h"
#include "base/memory.h"
#include "base/quote.h"
#include "select/events.h"

struct timeline {
    const struct model *model;
    FILE *file;
    bool has_items;
    bool *named_threads;
    struct buffer out, scratch;
};

static void append_number(struct buffer *out, const char *before, uint64_t number)
{
    buffer_append_text(out, before);
    buffer_end_at(out, write_decimal(buffer_room(out, NUMBER_ROOM), number));
}

static void start_item(struct timeline *timeline, char phase, const struct thread_names *thread,
                       const char *name)
{
    struct buffer *out = &timeline->out;
    buffer_append_text(out, timeline->has_items ? ",\n{\"ph\":\"" : "\n{\"ph\":\"");
    vector_push(out, (uint8_t)phase);
    append_number(out, "\",\"pid\":", thread->pid);
    append_number(out, ",\"tid\":", thread->tid);
    buffer_append_text(out, ",\"name\":");
    escape_for_json(out, text_bytes(name));
    timeline->has_items = true;
}

static void put_name(struct timeline *timeline, const struct thread_names *thread, const char *kind,
                     const char *name)
{
    start_item(timeline, 'M', thread, kind);
    buffer_append_text(&timeline->out, ",\"args\":{\"name\":");
    escape_for_json(&timeline->out, text_bytes(name));
    buffer_append_text(&timeline->out, "}}");
}

static void put_stack(struct timeline *timeline, const struct event_context *context)
{
    const struct model *model = timeline->model;
    struct buffer *text = &timeline->scratch;
    text->count = 0;
    for (uint32_t stack = context->stack; stack; stack = model->stacks.items[stack].parent) {
        buffer_append_text(text, text->count ? " < " : "");
        buffer_append_text(text,
                           model->functions.items[model_leaf_frame(model, stack)->function].name);
    }
    if (context->ending != STACK_COMPLETE)
        buffer_append_text(text, " < " TRUNCATED_NAME);
    buffer_append_text(&timeline->out, "\"[stack]\":");
    escape_for_json(&timeline->out, text_bytes(buffer_text(text)));
}

// `start` is NULL for an instant.
static void put_event(struct timeline *timeline, const struct stream_event *event,
                      const struct activity_end *start)
{
    struct buffer *out = &timeline->out;
    const struct event_type *type = event->type;
    const struct thread_names names = model_thread_names(timeline->model, event->context.thread),
                              *thread = &names;
    bool has_thread = thread->is_known;
    if (has_thread && !timeline->named_threads[event->context.thread]) {
        timeline->named_threads[event->context.thread] = true;
        put_name(timeline, thread, "process_name", thread->process);
        put_name(timeline, thread, "thread_name", thread->thread);
    }
    start_item(timeline,
               !start                         ? 'i'
               : type->opcode == OPCODE_START ? 'b'
                                              : 'e',
               thread, type->name);
    append_number(out, ",\"ts\":", event->context.time_ns / NS_PER_US);
    append_number(out, "", NS_PER_US + event->context.time_ns % NS_PER_US);
    out->items[out->count - strlen(".000")] = '.';
    buffer_append_text(out, ",\"cat\":");
    escape_for_json(out, text_bytes(type->provider));
    if (start) {
        // A program may have one id in use several times at once, and a viewer must not.
        append_number(out, ",\"id2\":{\"local\":\"", start->id);
        append_number(out, ".", start->tid);
        append_number(out, ".", start->time_ns);
        buffer_append_text(out, "\"}");
    } else {
        buffer_append_text(out, has_thread ? ",\"s\":\"t\"" : ",\"s\":\"g\"");
    }
    buffer_append_text(out, ",\"args\":{");
    for (unsigned i = 0; i < type->field_count; i++) {
        buffer_append_text(out, i ? "," : "");
        append_field_key(out, type, i);
        vector_push(out, ':');
        append_value(out, VALUE_JSON, &type->fields[i], event->values[i]);
    }
    if (event->context.stack) {
        buffer_append_text(out, type->field_count ? "," : "");
        put_stack(timeline, &event->context);
    }
    buffer_append_text(out, "}}");
    fwrite_unlocked(out->items, 1, out->count, timeline->file);
    out->count = 0;
}

// The filters leave out the stop's fields, its stack, and perhaps its thread.
static void put_bare_stop(struct timeline *timeline, const struct stream_event *stop,
                          const struct activity_end *start)
{
    struct event_type type = *stop->type;
    type.field_count = 0;
    put_event(timeline, &(struct stream_event){{stop->context.time_ns, start->thread}, 0, &type},
              start);
}

// An activity is drawn whole if its start is selected. A stop without one is an instant.
static void add_event(struct timeline *timeline, const struct selected_events *events)
{
    const struct event_feed *feed = &events->feed;
    const struct activity_end *start = feed->event->type->opcode ? feed->start : NULL;
    (events->is_left_out ? put_bare_stop : put_event)(timeline, feed->event,
                                                      start && !start->is_left_out ? start : NULL);
}

void render_timeline_events(const struct selection *selection, bool *has_items, FILE *out)
{
    const struct model *model = selection->model;
    struct timeline timeline = {model, out, *has_items};
    timeline.named_threads = allocate(model->threads.count, sizeof(bool));
    CLEANUP(selected_events_deinit) struct selected_events events;
    selected_events_init(&events, selection, NULL, EVENTS_WITH_WHOLE_ACTIVITIES);
    while (!ferror(out) && selected_events_next_event(&events))
        add_event(&timeline, &events);
    vector_for_each (incident, &model->incidents) {
        struct loss_event room;
        if (incident_loses_events(incident->kind) && selection_has_loss(selection, incident))
            put_event(&timeline, loss_as_event(incident, &room), NULL);
    }
    *has_items = timeline.has_items;
    free(timeline.named_threads);
    vector_deinit(&timeline.out);
    vector_deinit(&timeline.scratch);
}
