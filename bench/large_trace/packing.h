// Packs events into blocks. The recorder packs those of each thread of a program apart, and the
// kernel's together.
#pragma once

#include "large_trace.h"
#include "trace_writer/event_encoder.h"

struct packing {
    struct large_trace *trace;
    VECTOR(struct event_layout) layouts; // By type.
    struct event_encoder *encoders;
    size_t encoder_count;
    uint64_t written, time_ns, flushed_ns;
};

// Returns the type's id.
uint32_t define_event(struct packing *packing, struct event_type type);
// The event gets a time about a microsecond after the last. Those past the trace's rows are
// dropped.
void add_event(struct packing *packing, uint32_t type, struct event_context context,
               const struct event_value *values);
// Returns the time of the last event.
uint64_t flush_events(struct packing *packing);

#define VALUES(...) ((const struct event_value[]){__VA_ARGS__})
