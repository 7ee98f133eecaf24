// Counts events by their names.
#pragma once

#include "model/model.h"
#include "table/table.h"

struct type_count {
    uint64_t count, first_ns, last_ns;
};

// A zeroed tally is empty.
struct event_tally VECTOR_OF(struct type_count);

// Events come in order of time.
static inline void event_tally_add(struct event_tally *tally, const struct stream_event *event)
{
    struct type_count *type = vector_slot(tally, event->type_id);
    if (!type->count++)
        type->first_ns = event->context.time_ns;
    type->last_ns = event->context.time_ns;
}

// Adds the table `events`, the commonest first. Rates are over `span_ns`.
void add_event_summary(const struct event_tally *tally, const struct event_types *types,
                       uint64_t span_ns, struct answer *answer);

// NULL for an event that is no start or stop.
const char *opcode_name(enum event_opcode opcode);
// The names of levels 1 to 5, after a NULL.
#define LEVEL_LIMIT 6
extern const char *const level_names[LEVEL_LIMIT];
