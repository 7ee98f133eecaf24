#include "model/event_mask.h"

#include "base/text.h"
#include "trace/kernel_events.h"

enum {
    WAKER_NAME_FIELD = 0,
    WAKER_TID_FIELD = 2,
};

void event_mask_deinit(struct event_mask *mask)
{
    id_map_deinit(&mask->ids);
    string_pool_deinit(&mask->names);
    vector_deinit(&mask->types);
    vector_deinit(&mask->text);
}

void event_mask_admit(struct event_mask *mask, uint32_t pid, uint32_t tid, const char *name)
{
    id_map_number(&mask->ids, 0, pid);
    id_map_number(&mask->ids, 0, tid);
    if (name)
        string_pool_id(&mask->names, name);
}

// Tracepoints are consistent in this: prev_pid, child_pid, oldcomm, parent_comm.
static struct task_fields find_task_fields(const struct event_type *type)
{
    struct task_fields found = {.is_known = true};
    // Only programs give their events levels, and what they write is their own.
    for (unsigned i = 0; !type->level && i < type->field_count; i++) {
        const struct event_field *field = &type->fields[i];
        const char *underscore = strrchr(field->name, '_');
        if (field->kind == FIELD_TEXT && text_ends_with(field->name, "comm"))
            found.names |= UINT64_C(1) << i;
        if (!field_is_variable(field) &&
            text_is_among(underscore ? underscore + 1 : field->name, "pid tid tgid ppid upid pgid"))
            found.ids |= UINT64_C(1) << i;
    }
    found.is_wakeup =
        found.ids >> WAKER_TID_FIELD & 1 && text_equal(type->provider, KERNEL_PROVIDER) &&
        text_equal(type->name, EVENT_WAKEUP) && type->fields[WAKER_NAME_FIELD].kind == FIELD_TEXT;
    return found;
}

static bool admits_name(struct event_mask *mask, struct event_value name)
{
    mask->text.count = 0;
    buffer_append(&mask->text, name.data, name.size);
    return string_pool_find(&mask->names, buffer_text(&mask->text));
}

const struct stream_event *event_mask_apply(struct event_mask *mask,
                                            const struct stream_event *event)
{
    struct task_fields *fields = vector_slot(&mask->types, event->type_id);
    if (!fields->is_known)
        *fields = find_task_fields(event->type);
    if (!fields->ids && !fields->names)
        return event;
    mask->event = *event;
    mask->event.values = mask->values;
    for (unsigned i = 0; i < event->type->field_count; i++) {
        struct event_value value = event->values[i];
        if (fields->ids >> i & 1 && (int64_t)value.number > 0 &&
            !id_map_get(&mask->ids, 0, value.number))
            value = event_number(0);
        if (fields->names >> i & 1 && !admits_name(mask, value))
            value = event_text(OTHER_NAME);
        mask->values[i] = value;
    }
    // The stack is the waker's, or that of whichever thread an interrupt fell on.
    if (fields->is_wakeup && !mask->values[WAKER_TID_FIELD].number) {
        mask->event.context.stack = mask->event.context.ending = 0;
        if (event->values[WAKER_TID_FIELD].number)
            mask->values[WAKER_NAME_FIELD] = event_text(OTHER_NAME);
    }
    return &mask->event;
}
