// The instances of a name that lasts: activities, and events with a duration, such as the passes of
// a probe and the calls of a timed function.
//
// An activity belongs to the thread that started it. An activity that never stops lasts to the end
// of the thread, since a request that hangs is the slowest of all.
#pragma once

#include "model/conditions.h"
#include "model/model.h"
#include "model/time_ranges.h"

#define MAX_INSTANCE_CONDITIONS 64

struct selection;

enum instance_kind {
    INSTANCE_ACTIVITY,
    INSTANCE_UNSTOPPED,
    INSTANCE_PASS,
    INSTANCE_EVENT,
};

struct instance {
    enum instance_kind kind;
    const char *name;             // Valid only during the visit.
    uint64_t named;               // A bit for each condition that names it.
    uint64_t id;                  // The id, if the instance is an activity.
    uint32_t thread, last_thread; // The threads that started and stopped it.
    struct time_range range;
    uint64_t duration_ns; // Excludes a probe's own cost; includes any part before the trace.
};

typedef void instance_visitor(void *context, const struct instance *instance);

// Fails unless the trace can have instances of the name.
MUST_CHECK struct error *instances_check_name(struct model *model,
                                              const struct duration_condition *condition);
// Calls `visit` for each instance that a condition names, whatever its duration.
void instances_visit(const struct model *model, const struct duration_condition *conditions,
                     size_t count, instance_visitor *visit, void *context);
// Whether the instance is in the threads and times that the selection keeps, apart from --within.
bool instance_is_in_sight(const struct instance *instance, const struct selection *selection);
