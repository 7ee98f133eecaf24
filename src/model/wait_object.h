// What a thread waits on: a lock, a file or a socket while it is blocked, and another process or
// the limit of a control group while it is ready. trace/kernel_events.h has the kinds.
#pragma once

#include "base/string_pool.h"
#include "base/text.h"
#include "trace/event.h"
#include "trace/kernel_events.h"

struct wait_object {
    const char *kind;
    const char *name; // Or NULL.
    uint64_t address;
    uint64_t id; // The same for all who wait on one lock, and 0 for anything else.
    bool delays_cpu, is_kernel_lock;
};

// Interns wait objects, so that equal objects have equal pointers. To initialise the set, zero it
// and set `texts`. The objects live as long as that pool.
struct wait_objects {
    struct string_pool *texts;
    struct id_map numbers;
    VECTOR(const struct wait_object *) all;
    struct buffer text;
};

void wait_objects_deinit(struct wait_objects *objects);
// `fields` are the first four of a wait_on or a lock_wait event. NULL if the kind is empty.
const struct wait_object *wait_objects_keep(struct wait_objects *objects,
                                            const struct event_value *fields);

static inline bool wait_object_is(const struct wait_object *object, const char *kind)
{
    return object && text_equal(object->kind, kind);
}
