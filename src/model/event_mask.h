// The kernel's events name other threads than their own: a waker, a parent, the next to run. A mask
// hides each of those that was not admitted to it.
#pragma once

#include "base/string_pool.h"
#include "trace/event_stream.h"

#define OTHER_NAME "[other]"

// Each has a bit for each field.
struct task_fields {
    bool is_known, is_wakeup, is_wait_on;
    bool is_system_call_exit;
    uint64_t ids, names;
};

struct task_set {
    struct id_map ids;
    struct string_pool names;
};

// A zeroed one hides every thread.
struct event_mask {
    struct task_set admitted, excluded; // An id or a name that is in both is admitted.
    bool admits_unlisted;
    uint32_t judged_threads; // Of a live model.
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
// To the fields of a wake-up. Returns whether its stack must go too.
bool event_mask_apply_to_waker(struct event_mask *mask, struct event_value *fields);
// To those of a wait_on.
void event_mask_apply_to_object(struct event_mask *mask, struct event_value *fields);
// A hidden name becomes [other], and a hidden id 0. The result lasts until the next call.
const struct stream_event *event_mask_apply(struct event_mask *mask,
                                            const struct stream_event *event);
