// The definition of the public event type.
#pragma once

#include <kerntide/trace.h>

#include "model/stack_frames.h"

// Data that is computed on demand, even through a const event.
struct event_extras {
    struct buffer texts[MAX_EVENT_FIELDS];
    struct stack_frames frames;
    struct event_context frames_of;
};

struct kt_trace_event {
    const struct stream_event *raw;
    const struct model *model;
    struct event_extras *extras;
    bool has_duration;
    uint64_t duration_ns;
};

void event_extras_deinit(struct event_extras *extras);
