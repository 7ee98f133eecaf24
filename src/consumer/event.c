#include "consumer/event.h"

#define SAME_NUMBER(public, own) _Static_assert((int)(public) == (int)(own), "they are cast")
SAME_NUMBER(KT_TRACE_START, OPCODE_START);
SAME_NUMBER(KT_TRACE_STOP, OPCODE_STOP);
SAME_NUMBER(KT_TRACE_UNSIGNED, FIELD_UNSIGNED);
SAME_NUMBER(KT_TRACE_BYTES, FIELD_BYTES);
SAME_NUMBER(KT_TRACE_BYTES + 1, FIELD_KIND_LIMIT);

void event_extras_deinit(struct event_extras *extras)
{
    for (size_t i = 0; i < ARRAY_COUNT(extras->texts); i++)
        vector_deinit(&extras->texts[i]);
    vector_deinit(&extras->frames);
}

static struct thread_names thread_of(const struct kt_trace_event *event)
{
    return model_thread_names(event->model, event->raw->context.thread);
}

uint64_t kt_trace_event_time_ns(const struct kt_trace_event *event)
{
    return event->raw->context.time_ns;
}

int kt_trace_event_cpu(const struct kt_trace_event *event)
{
    return event->raw->context.cpu == EVENT_NO_CPU ? -1 : (int)event->raw->context.cpu;
}

int kt_trace_event_pid(const struct kt_trace_event *event)
{
    return thread_of(event).is_known ? (int)thread_of(event).pid : -1;
}

int kt_trace_event_tid(const struct kt_trace_event *event)
{
    return thread_of(event).is_known ? (int)thread_of(event).tid : -1;
}

const char *kt_trace_event_process_name(const struct kt_trace_event *event)
{
    return thread_of(event).process;
}

const char *kt_trace_event_thread_name(const struct kt_trace_event *event)
{
    return thread_of(event).thread;
}

const char *kt_trace_event_provider(const struct kt_trace_event *event)
{
    return event->raw->type->provider;
}

const char *kt_trace_event_name(const struct kt_trace_event *event)
{
    return event->raw->type->name;
}

uint32_t kt_trace_event_type(const struct kt_trace_event *event)
{
    // 0 is for losses.
    return event->raw->type == &lost_event_type ? 0 : event->raw->type_id + 1;
}

unsigned kt_trace_event_level(const struct kt_trace_event *event)
{
    return event->raw->type->level;
}

uint64_t kt_trace_event_keywords(const struct kt_trace_event *event)
{
    return event->raw->type->keywords;
}

enum kt_trace_opcode kt_trace_event_opcode(const struct kt_trace_event *event)
{
    return (enum kt_trace_opcode)event->raw->type->opcode;
}

bool kt_trace_event_duration_ns(const struct kt_trace_event *event, uint64_t *ret)
{
    *ret = event->has_duration ? event->duration_ns : 0;
    return event->has_duration;
}

// NULL if there is no such field.
static const struct event_field *field_at(const struct kt_trace_event *event, int field)
{
    const struct event_type *type = event->raw->type;
    return (unsigned)field < type->field_count ? &type->fields[field] : NULL;
}

int kt_trace_field_count(const struct kt_trace_event *event)
{
    return (int)event->raw->type->field_count;
}

int kt_trace_field_find(const struct kt_trace_event *event, const char *name)
{
    return event_type_find_field(event->raw->type, name);
}

const char *kt_trace_field_name(const struct kt_trace_event *event, int field)
{
    return field_at(event, field) ? field_at(event, field)->name : NULL;
}

enum kt_trace_kind kt_trace_field_kind(const struct kt_trace_event *event, int field)
{
    return field_at(event, field) ? (enum kt_trace_kind)field_at(event, field)->kind
                                  : KT_TRACE_NO_FIELD;
}

bool kt_trace_field_is_array(const struct kt_trace_event *event, int field)
{
    return field_at(event, field) && field_at(event, field)->element_size;
}

uint64_t kt_trace_field_u64(const struct kt_trace_event *event, int field)
{
    const struct event_field *found = field_at(event, field);
    return found && found->kind < FIELD_FLOAT && !found->element_size
               ? event->raw->values[field].number
               : 0;
}

int64_t kt_trace_field_i64(const struct kt_trace_event *event, int field)
{
    return (int64_t)kt_trace_field_u64(event, field);
}

double kt_trace_field_f64(const struct kt_trace_event *event, int field)
{
    const struct event_field *found = field_at(event, field);
    return found && !field_is_variable(found)
               ? event_real(found->kind, event->raw->values[field].number)
               : 0;
}

const char *kt_trace_field_text(const struct kt_trace_event *event, int field)
{
    if (kt_trace_field_kind(event, field) != KT_TRACE_TEXT)
        return NULL;
    struct buffer *copy = &event->extras->texts[field];
    copy->count = 0;
    buffer_append(copy, event->raw->values[field].data, event->raw->values[field].size);
    return buffer_text(copy);
}

const void *kt_trace_field_bytes(const struct kt_trace_event *event, int field, size_t *ret_size)
{
    bool has_bytes = field_at(event, field) && field_is_variable(field_at(event, field));
    *ret_size = has_bytes ? event->raw->values[field].size : 0;
    return has_bytes ? event->raw->values[field].data : NULL;
}

size_t kt_trace_array_length(const struct kt_trace_event *event, int field)
{
    return kt_trace_field_is_array(event, field)
               ? event->raw->values[field].size / field_at(event, field)->element_size
               : 0;
}

uint64_t kt_trace_array_u64(const struct kt_trace_event *event, int field, size_t index)
{
    return index < kt_trace_array_length(event, field) && field_at(event, field)->kind < FIELD_FLOAT
               ? event_element(field_at(event, field), event->raw->values[field], index)
               : 0;
}

int64_t kt_trace_array_i64(const struct kt_trace_event *event, int field, size_t index)
{
    return (int64_t)kt_trace_array_u64(event, field, index);
}

double kt_trace_array_f64(const struct kt_trace_event *event, int field, size_t index)
{
    const struct event_field *found = field_at(event, field);
    return index < kt_trace_array_length(event, field)
               ? event_real(found->kind, event_element(found, event->raw->values[field], index))
               : 0;
}

size_t kt_trace_frame_count(const struct kt_trace_event *event)
{
    struct event_extras *extras = event->extras;
    const struct event_context *context = &event->raw->context;
    if (extras->frames_of.stack != context->stack || extras->frames_of.ending != context->ending) {
        model_list_frames(event->model, context->stack, context->ending, &extras->frames);
        extras->frames_of = *context;
    }
    return extras->frames.count;
}

static struct stack_frame frame_at(const struct kt_trace_event *event, size_t frame)
{
    return frame < kt_trace_frame_count(event) ? event->extras->frames.items[frame]
                                               : (struct stack_frame){0};
}

const char *kt_trace_frame_function(const struct kt_trace_event *event, size_t frame)
{
    return frame_at(event, frame).function;
}

const char *kt_trace_frame_module(const struct kt_trace_event *event, size_t frame)
{
    return frame_at(event, frame).module;
}

uint64_t kt_trace_frame_address(const struct kt_trace_event *event, size_t frame)
{
    return frame_at(event, frame).address;
}

const char *kt_trace_frame_file(const struct kt_trace_event *event, size_t frame)
{
    return frame_at(event, frame).file;
}

unsigned kt_trace_frame_line(const struct kt_trace_event *event, size_t frame)
{
    return frame_at(event, frame).line;
}
