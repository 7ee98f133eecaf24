// Puts a user's words in the trace, as the event `mark` of our own provider.
#pragma once

#include "capture/sender.h"

extern const struct event_type mark_type;

// Any event about the recording itself. It is of no thread or CPU. `layout` starts zeroed, and
// keeps the type's definition from one call to the next.
void own_event_add(struct sender *sender, const struct event_type *type,
                   struct event_layout *layout, uint64_t time_ns, const struct event_value *values);
// A mark of this moment.
void mark_add(struct sender *sender, struct event_layout *layout, const char *text);
