// The events of the provider `kernel`, so that a condition can be checked, and its group turned on,
// before there is a recording.
#pragma once

#include "plan/kernel_events.h"
#include "trace/event.h"

struct kernel_event {
    enum kernel_group group;
    struct event_type type; // Of its fields' kinds, it tells only text from numbers.
};

struct kernel_events VECTOR_OF(struct kernel_event);

void kernel_catalog_list(struct arena *arena, struct kernel_events *ret);
