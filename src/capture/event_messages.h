// How a collector puts events in the trace.
#pragma once

#include "capture/capture.h"

// Gives the type an id, and writes its definition.
struct event_layout capture_define_event(struct capture *capture, const struct event_type *type);

// One event. Its time, thread and CPU are those of `origin`.
void capture_event(struct capture *capture, struct message origin,
                   const struct event_layout *layout, const struct event_value *values);
// Events of one thread that the collector has packed itself. The thread is as of the block's time,
// and the word of a program is enough for `tid`: it cannot stand for a thread of another process.
void capture_event_block(struct capture *capture, uint32_t pid, uint32_t tid,
                         const struct trace_event_block *block);
// The same, for events of no thread that is recorded.
void capture_threadless_block(struct capture *capture, struct trace_event_block block);
