// The records that tracepoints write, and where their fields lie.
#pragma once

#include "base/bytes.h"

struct tep_event;

// A zeroed field is absent, and reads as zero or empty.
struct tracepoint_field {
    unsigned offset, size;
    bool is_signed;
    bool elsewhere; // The field holds the offset and size of its data.
    bool relative;  // That offset counts from the end of the field.
};

struct tracepoint_field tracepoint_field(const struct tep_event *tracepoint, const char *name);
// Sign-extends a signed field.
uint64_t tracepoint_read_number(struct tracepoint_field field, struct bytes record);
// Returns as much of an array field as the record holds.
struct bytes tracepoint_read_bytes(struct tracepoint_field field, struct bytes record);
// Like tracepoint_read_bytes, up to any terminator.
struct bytes tracepoint_read_text(struct tracepoint_field field, struct bytes record);

enum kernel_context {
    CONTEXT_THREAD,
    CONTEXT_SOFTIRQ,
    CONTEXT_HARD_INTERRUPT,
};

// Every record starts with these fields. The tid is that of the initial pid namespace.
unsigned tracepoint_record_id(struct bytes record);
enum kernel_context tracepoint_record_context(struct bytes record);
uint32_t tracepoint_record_tid(struct bytes record);

enum column_shape {
    SHAPE_UNSIGNED,
    SHAPE_SIGNED,
    SHAPE_HEX,
    SHAPE_BOOLEAN,
    SHAPE_TEXT,
    SHAPE_BYTES,
};

// A field, and how to show it.
struct tracepoint_column {
    const char *name; // Lives as long as the tracepoint.
    struct tracepoint_field field;
    enum column_shape shape;
    unsigned element_size; // For an array of numbers; otherwise 0.
};

struct tracepoint_columns VECTOR_OF(struct tracepoint_column);

// Without `with_data`, leaves out the fields that hold what programs write, send or receive.
void tracepoint_list_columns(const struct tep_event *tracepoint, bool with_data,
                             struct tracepoint_columns *ret);

// For the `vec` of the softirq tracepoints.
const char *softirq_name(uint64_t number);
