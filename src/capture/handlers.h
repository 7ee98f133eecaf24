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
#define REQUIRED_SPAN_TYPES 2 // Only the first ones are on every kernel.
#define HANDLER_NAME_FIELD "name"

extern const struct span_type span_types[SPAN_TYPE_COUNT];

struct handler {
    uint64_t number;
    const char *name;
    bool is_defined; // In the trace.
};

// Zeroed, with `sender` set, it knows none.
struct handlers {
    struct sender *sender;
    uint32_t generation;
    struct id_map by_identity;
    VECTOR(struct handler) list; // By id, less one.
    struct arena arena;
};

void handlers_deinit(struct handlers *handlers);
// For when a module is loaded, as it can be given the number or the address that another had.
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

// The handler's id. With `define`, the trace has its row afterwards.
uint32_t handlers_identify(struct handlers *handlers, struct handler_entry entry, bool define);
