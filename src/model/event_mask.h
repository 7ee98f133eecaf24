// Kernel events name other threads besides their own: a waker, a parent, the next to run. An event
// mask hides those threads unless they were admitted to it.
#pragma once

#include "base/string_pool.h"
#include "trace/event_stream.h"

#define OTHER_NAME "[other]"

// Which fields of an event type name a task. `ids` and `names` have one bit for each field.
struct task_fields {
    bool is_known, is_wakeup, is_wait_on;
    bool is_system_call_exit;
    uint64_t ids, names;
};

struct task_set {
    struct id_map ids;
    struct string_pool names;
};

// A zeroed mask hides every thread.
struct event_mask {
    struct task_set admitted, excluded; // An id or a name that is in both is admitted.
    bool admits_unlisted;
    uint32_t judged_threads; // How many threads of a live model have been checked.
    VECTOR(struct task_fields) types;
    struct buffer text;
    struct stream_event event;
    struct event_value values[MAX_EVENT_FIELDS];
};

bool event_type_is_wakeup(const struct event_type *type);

void event_mask_deinit(struct event_mask *mask);

void event_mask_admit(struct event_mask *mask, uint32_t pid, uint32_t tid, const char *name);
void event_mask_exclude(struct event_mask *mask, uint32_t pid, uint32_t tid, const char *name);
bool event_mask_admits_id(const struct event_mask *mask, uint64_t id);
// Masks the fields of a wake-up. Returns whether the event's stack must be hidden too.
bool event_mask_apply_to_waker(struct event_mask *mask, struct event_value *fields);
// Masks the fields of a wait_on event.
void event_mask_apply_to_object(struct event_mask *mask, struct event_value *fields);
// A hidden name becomes [other], and a hidden id 0. The result lasts until the next call.
const struct stream_event *event_mask_apply(struct event_mask *mask,
                                            const struct stream_event *event);
