// What the page shows of one event.
#pragma once

#include "viewer/question.h"

// Adds a row with the event's item, time, CPU, thread, names, duration and fields as one text.
void put_event(struct question *question, uint32_t item, struct table *table);
// Returns the text of one of the event's fields, in `arena`, or NULL if there is no such field.
const char *event_field_text(const struct stream_event *event, const char *field,
                             struct arena *arena);
