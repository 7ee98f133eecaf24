// What the page shows of one event.
#pragma once

#include "viewer/question.h"

// Its item, time, CPU, thread, names and duration, and its fields as one text.
void put_event(struct question *question, uint32_t item, struct table *table);
// The text of one of its fields, in `arena`; or NULL if it has no such field.
const char *event_field_text(const struct stream_event *event, const char *field,
                             struct arena *arena);
