// How a collector puts events in the trace.
#pragma once

#include "capture/sender.h"

// Gives the type an id, and writes its definition.
struct event_layout send_event_type(struct sender *sender, const struct event_type *type);

// Sends one event. Its time, thread and CPU are those of `origin`.
void send_event(struct sender *sender, struct message origin, const struct event_layout *layout,
                const struct event_value *values);
// Sends one thread's events, which the collector has packed itself. The thread is looked up at the
// block's time. `tid` may come from an untrusted program, since it cannot select a thread of
// another process.
void send_event_block(struct sender *sender, uint32_t pid, uint32_t tid,
                      const struct trace_event_block *block);
