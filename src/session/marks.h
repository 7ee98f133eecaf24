// Puts a user's words in the trace, as the event `mark` of our own provider.
#pragma once

#include "capture/capture.h"

extern const struct event_type mark_type;

// Any event about the recording itself. It is of no thread or CPU. `layout` starts zeroed, and
// keeps the type's definition from one call to the next.
void own_event_add(struct capture *capture, const struct event_type *type,
                   struct event_layout *layout, uint64_t time_ns, const struct event_value *values);
// A mark of this moment.
void mark_add(struct capture *capture, struct event_layout *layout, const char *text);
