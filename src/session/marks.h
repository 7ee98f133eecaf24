// Puts a user's words in the trace, as the event `mark` of our own provider.
#pragma once

#include "capture/sender.h"

extern const struct event_type mark_type;

// Adds an event about the recording itself, with no thread or CPU. `layout` starts zeroed, and
// caches the type's definition between calls.
void own_event_add(struct sender *sender, const struct event_type *type,
                   struct event_layout *layout, uint64_t time_ns, const struct event_value *values);
// Adds a mark at the current time.
void mark_add(struct sender *sender, struct event_layout *layout, const char *text);
