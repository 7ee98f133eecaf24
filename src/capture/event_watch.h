// Shows chosen events to an observer as they are recorded, on the draining thread.
//
// A block is unpacked only if it holds a type that is wanted, and reaches the time that is wanted.
#pragma once

#include "capture/sender.h"
#include "trace/event_stream.h"

struct watched_event {
    uint64_t time_ns;
    uint32_t pid, tid;
    const struct event_value *values;
};

// Lets an event through if a field is from `low` to `low + width`, which may wrap around.
struct event_gate {
    unsigned field;
    uint64_t low, width;
};

struct watched_type {
    void *cookie; // NULL if the type's events are not wanted.
    // If there are gates, an event in a block that passes none of them need not be shown.
    const struct event_gate *gates;
    size_t gate_count;
};

// To initialise, zero the struct and set the first three members. `see` may send messages.
struct event_watch {
    // Called once for each type. `type` stays valid.
    struct watched_type (*choose)(void *context, const struct event_type *type);
    // `cookie` is what `choose` gave.
    void (*see)(void *context, struct sender *sender, void *cookie,
                const struct watched_event *event);
    void *context;
    uint64_t from_ns; // Earlier events are skipped. The observer may move it at any time.

    VECTOR(struct watched_type) chosen; // By id.
    struct event_types types;
};

void event_watch_deinit(struct event_watch *watch);

// Whatever puts events in the trace calls these afterwards.
void event_watch_define(struct event_watch *watch, const struct trace_event_type *row);
void event_watch_event(struct event_watch *watch, struct sender *sender,
                       const struct message *origin, uint32_t type,
                       const struct event_value *values);
void event_watch_block(struct event_watch *watch, struct sender *sender, uint32_t pid, uint32_t tid,
                       const struct trace_event_block *block);
