// What the cursor of a table of events needs to know of its columns.
#pragma once

#include "tables/scan.h"

enum event_column {
    EVENT_TIME,
    EVENT_DURATION,
    EVENT_CPU,
    EVENT_THREAD,
    EVENT_PROVIDER = EVENT_THREAD + THREAD_COLUMN_COUNT,
    EVENT_NAME,
    EVENT_FIELDS,
    EVENT_STACK_ID,
    EVENT_OPCODE, // From here on, a column is renamed if a field has its name.
    EVENT_LEVEL,
    EVENT_KEYWORDS,
    EVENT_FUNCTION,
    EVENT_POOL,
    EVENT_FIRST_FIELD,
};

struct field_column {
    const char *name;
    unsigned earlier; // How many fields of that name come before it in its type.
};

// Any table of events but `event_table` itself.
struct field_table {
    struct table_definition table;
    const char *provider, *event; // Of its only kind, or NULL for all.
    const struct field_column *fields;
};

static inline enum column_type column_type_of_field(const struct event_field *field)
{
    static const enum column_type types[FIELD_KIND_LIMIT] = {
        COLUMN_COUNT,  COLUMN_INTEGER, COLUMN_ADDRESS, COLUMN_BOOLEAN,
        COLUMN_DOUBLE, COLUMN_DOUBLE,  COLUMN_TEXT,    COLUMN_BYTES};
    return field->element_size ? COLUMN_JSON : types[field->kind];
}
