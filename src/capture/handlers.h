// The kernel's interrupt handlers and softirqs: the tracepoints around them, and an id for each
// that every collector shares.
#pragma once

#include "base/arena.h"
#include "base/id_map.h"
#include "capture/sender.h"
#include "system/tracepoints/records.h"
#include "trace/rows.h"

// A pair of tracepoints, STEM_entry and STEM_exit.
struct span_type {
    const char *subsystem, *stem;
    enum handler_role role;
    const char *number_field; // Tells one handler of the type from another.
};

#define SPAN_TYPE_COUNT 11
#define REQUIRED_SPAN_TYPES 2 // Only these first types exist on every kernel.
#define HANDLER_NAME_FIELD "name"

extern const struct span_type span_types[SPAN_TYPE_COUNT];

struct handler {
    uint64_t number;
    const char *name;
    bool is_defined; // Its row is in the trace.
};

// To initialise, zero the struct and set `sender`.
struct handlers {
    struct sender *sender;
    uint32_t generation;
    struct id_map by_identity;
    VECTOR(struct handler) list; // By id, less one.
    struct arena arena;
};

void handlers_deinit(struct handlers *handlers);
// Call this when a module is loaded, since it can reuse another handler's number or address.
static inline void handlers_renew(struct handlers *handlers)
{
    handlers->generation++;
}

// A record of a STEM_entry tracepoint.
struct handler_entry {
    const struct span_type *type;
    struct tracepoint_field number, name;
    struct bytes raw;
};

// Returns the handler's id. With `define`, also writes its row to the trace if that is still
// missing.
uint32_t handlers_identify(struct handlers *handlers, struct handler_entry entry, bool define);
