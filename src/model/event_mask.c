#include "model/event_mask.h"

#include "base/text.h"
#include "trace/kernel_events.h"

enum {
    WAKER_NAME_FIELD = 0,
    WAKER_KIND_FIELD = 1,
    WAKER_TID_FIELD = 2,
    OBJECT_KIND_FIELD = 0,
    OBJECT_NAME_FIELD = 1,
    OBJECT_ID_FIELD = 3,
    CALL_NAME_FIELD = 0,
    CALL_RESULT_FIELD = 2,
};

// The return from a signal handler repeats the result of the call that came before the signal.
#define CALLS_THAT_RETURN_A_PID                                                                    \
    "clone clone3 fork vfork wait4 waitpid getppid getpgid getpgrp getsid sigreturn rt_sigreturn"
#define CALL_EXIT_TRACEPOINT "sys_exit_"

static void task_set_deinit(struct task_set *set)
{
    id_map_deinit(&set->ids);
    string_pool_deinit(&set->names);
}

static void task_set_add(struct task_set *set, uint32_t pid, uint32_t tid, const char *name)
{
    id_map_number(&set->ids, 0, pid);
    id_map_number(&set->ids, 0, tid);
    if (name)
        string_pool_id(&set->names, name);
}

void event_mask_deinit(struct event_mask *mask)
{
    task_set_deinit(&mask->admitted);
    task_set_deinit(&mask->excluded);
    vector_deinit(&mask->types);
    vector_deinit(&mask->text);
}

void event_mask_admit(struct event_mask *mask, uint32_t pid, uint32_t tid, const char *name)
{
    task_set_add(&mask->admitted, pid, tid, name);
}

void event_mask_exclude(struct event_mask *mask, uint32_t pid, uint32_t tid, const char *name)
{
    if (mask->admits_unlisted)
        task_set_add(&mask->excluded, pid, tid, name);
}

// Whether `type` is the kernel's event `name`, with a text first and a number at `number_field`.
static bool is_kernel_event(const struct event_type *type, const char *name, unsigned number_field)
{
    return !type->level && type->field_count > number_field && text_equal(type->name, name) &&
           text_equal(type->provider, KERNEL_PROVIDER) && type->fields[0].kind == FIELD_TEXT &&
           !field_is_variable(&type->fields[number_field]);
}

bool event_type_is_wakeup(const struct event_type *type)
{
    return is_kernel_event(type, EVENT_WAKEUP, WAKER_TID_FIELD) &&
           type->fields[WAKER_KIND_FIELD].kind == FIELD_TEXT;
}

static bool is_returned_pid(const struct event_type *type, const struct event_field *field)
{
    if (text_equal(type->provider, SYSCALL_PROVIDER))
        return text_equal(field->name, "result") &&
               text_is_among(type->name, CALLS_THAT_RETURN_A_PID);
    return text_equal(field->name, "ret") && text_starts_with(type->name, CALL_EXIT_TRACEPOINT) &&
           text_is_among(type->name + strlen(CALL_EXIT_TRACEPOINT), CALLS_THAT_RETURN_A_PID);
}

// Finds task fields by the tracepoints' naming convention: prev_pid, oldcomm, parent_comm.
static struct task_fields find_task_fields(const struct event_type *type)
{
    struct task_fields found = {.is_known = true};
    // Only programs' events have a level, and their fields are never masked.
    for (unsigned i = 0; !type->level && i < type->field_count; i++) {
        const struct event_field *field = &type->fields[i];
        const char *underscore = strrchr(field->name, '_');
        if (field->kind == FIELD_TEXT && text_ends_with(field->name, "comm"))
            found.names |= UINT64_C(1) << i;
        if (!field_is_variable(field) && (text_is_among(underscore ? underscore + 1 : field->name,
                                                        "pid tid tgid ppid upid pgid") ||
                                          is_returned_pid(type, field)))
            found.ids |= UINT64_C(1) << i;
    }
    found.is_wakeup = event_type_is_wakeup(type);
    found.is_wait_on = is_kernel_event(type, EVENT_WAIT_ON, OBJECT_ID_FIELD) &&
                       type->fields[OBJECT_NAME_FIELD].kind == FIELD_TEXT;
    found.is_system_call_exit = is_kernel_event(type, EVENT_SYSCALL_EXIT, CALL_RESULT_FIELD);
    return found;
}

// The result is valid until the next call.
static const char *text_of(struct event_mask *mask, struct event_value value)
{
    mask->text.count = 0;
    buffer_append(&mask->text, value.data, value.size);
    return buffer_text(&mask->text);
}

static bool admits_name(struct event_mask *mask, struct event_value name)
{
    const char *text = text_of(mask, name);
    return string_pool_find(&mask->admitted.names, text) ||
           (mask->admits_unlisted && !string_pool_find(&mask->excluded.names, text));
}

bool event_mask_admits_id(const struct event_mask *mask, uint64_t id)
{
    return id_map_get(&mask->admitted.ids, 0, id) ||
           (mask->admits_unlisted && !id_map_get(&mask->excluded.ids, 0, id));
}

static bool value_is(struct event_value value, const char *text)
{
    return value.data && bytes_equal((struct bytes){value.data, value.size}, text_bytes(text));
}

bool event_mask_apply_to_waker(struct event_mask *mask, struct event_value *fields)
{
    uint64_t tid = fields[WAKER_TID_FIELD].number;
    bool is_thread = tid && value_is(fields[WAKER_KIND_FIELD], WAKER_THREAD);
    // A thread keeps its id through an exec, so its name is judged too.
    bool is_hidden = tid && (!event_mask_admits_id(mask, tid) ||
                             (is_thread && !admits_name(mask, fields[WAKER_NAME_FIELD])));
    if (is_hidden)
        fields[WAKER_TID_FIELD] = event_number(0);
    if (is_hidden && is_thread)
        fields[WAKER_NAME_FIELD] = event_text(OTHER_NAME);
    // The stack is the waker's, or that of whichever thread an interrupt fell on.
    return is_hidden || (!is_thread && !mask->admits_unlisted);
}

void event_mask_apply_to_object(struct event_mask *mask, struct event_value *fields)
{
    if (value_is(fields[OBJECT_KIND_FIELD], OBJECT_PROCESS) &&
        !admits_name(mask, fields[OBJECT_NAME_FIELD]))
        fields[OBJECT_NAME_FIELD] = event_text(OTHER_NAME);
}

const struct stream_event *event_mask_apply(struct event_mask *mask,
                                            const struct stream_event *event)
{
    struct task_fields *fields = vector_slot(&mask->types, event->type_id);
    if (!fields->is_known)
        *fields = find_task_fields(event->type);
    uint64_t ids = fields->ids;
    if (fields->is_system_call_exit &&
        text_is_among(text_of(mask, event->values[CALL_NAME_FIELD]), CALLS_THAT_RETURN_A_PID))
        ids |= UINT64_C(1) << CALL_RESULT_FIELD;
    if (fields->is_wakeup)
        ids &= ~(UINT64_C(1) << WAKER_TID_FIELD);
    if (!ids && !fields->names && !fields->is_wakeup && !fields->is_wait_on)
        return event;
    mask->event = *event;
    mask->event.values = mask->values;
    for (unsigned i = 0; i < event->type->field_count; i++) {
        struct event_value value = event->values[i];
        if (ids >> i & 1 && (int64_t)value.number > 0 && !event_mask_admits_id(mask, value.number))
            value = event_number(0);
        if (fields->names >> i & 1 && !admits_name(mask, value))
            value = event_text(OTHER_NAME);
        mask->values[i] = value;
    }
    if (fields->is_wait_on)
        event_mask_apply_to_object(mask, mask->values);
    if (fields->is_wakeup && event_mask_apply_to_waker(mask, mask->values))
        mask->event.context.stack = mask->event.context.ending = 0;
    return &mask->event;
}
