// Events, whatever their source: an application, the kernel, or a user's mark.
//
// A type names an event and its fields. A value is a number, or a run of bytes. The numbers in the
// enums are stored in traces.
#pragma once

#include "base/arena.h"
#include "trace/rows.h"

#define MAX_EVENT_FIELDS 64
#define EVENT_NO_CPU UINT16_MAX
// The provider of the events that are about the recording itself.
#define OWN_PROVIDER "kerntide"
// This provider's events are named after probes. Each is a pass, at its exit, with `cycles` and
// `duration_ns`.
#define PROBE_PROVIDER "probe"
// The time since a pass began that was the probes' own, and so is not in its duration.
#define PASS_OVERHEAD_FIELD "overhead_ns"

enum field_kind {
    FIELD_UNSIGNED = 0,
    FIELD_SIGNED = 1,
    FIELD_HEX = 2, // An address or a mask.
    FIELD_BOOLEAN = 3,
    FIELD_FLOAT = 4, // The bits of one.
    FIELD_DOUBLE = 5,
    FIELD_TEXT = 6, // Not terminated, and not always UTF-8.
    FIELD_BYTES = 7,
    FIELD_KIND_LIMIT,
};

struct event_field {
    const char *name;
    enum field_kind kind;
    unsigned element_size; // 1, 2, 4 or 8 for an array of numbers; otherwise 0.
};

// The first field of a start or a stop is the id of its activity.
enum event_opcode {
    OPCODE_NONE = 0,
    OPCODE_START = 1,
    OPCODE_STOP = 2,
};

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): there is one for each kind of event.
struct event_type {
    const char *provider, *name;
    unsigned level; // From 1, critical, to 5, verbose; 0 if it has none.
    enum event_opcode opcode;
    uint64_t keywords;
    unsigned field_count;
    const struct event_field *fields;
    // In an extract: the event is the end of an activity that the selection left out, and has only
    // the id. The event gives the other end its duration, and is not shown itself.
    bool is_context;
};

// The field that says how long such an event lasted, up to its time; or -1. An activity has none,
// as it lasts from its start to its stop.
int event_type_duration_field(const struct event_type *type);

struct event_value {
    union {
        uint64_t number;
        size_t size;
    };
    const uint8_t *data; // Only for text, bytes and arrays.
};

// All that it takes to store events of a type, and to step over them.
struct event_layout {
    uint32_t type, field_count;
    uint64_t variable; // A bit for each field that is a run of bytes.
};

// Where and when an event happened. These are ids of the trace's tables.
struct event_context {
    uint64_t time_ns;
    uint32_t thread, cpu;
    uint32_t stack, ending; // 0 if it has no stack.
};

static inline bool field_is_variable(const struct event_field *field)
{
    return field->kind == FIELD_TEXT || field->kind == FIELD_BYTES || field->element_size;
}

static inline struct event_value event_number(uint64_t number)
{
    return (struct event_value){.number = number};
}

static inline struct event_value event_text(const char *text)
{
    return (struct event_value){.size = strlen(text), .data = (const uint8_t *)text};
}

struct event_layout event_type_layout(const struct event_type *type, uint32_t id);
// The index of the field, or -1.
int event_type_find_field(const struct event_type *type, const char *name);

// Appends the `fields` column of the type's row.
void event_type_encode_fields(const struct event_type *type, struct buffer *out);
// False if the row is malformed. The type's text is copied into `arena`.
bool event_type_decode(const struct trace_event_type *row, struct arena *arena,
                       struct event_type *ret);
