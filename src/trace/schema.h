// The columns of each table: their names in the file, and where they lie in the row structs.
#pragma once

#include "trace/rows.h"

#define MAX_COLUMNS 20

enum column_encoding {
    ENCODING_VARINT = 0,
    ENCODING_DELTA = 1, // The difference from the row before, zigzag-coded.
    ENCODING_TEXT = 2,
    ENCODING_BYTES = 3,
};

struct column_schema {
    const char *name;
    enum column_encoding encoding;
    size_t offset;
};

struct table_schema {
    const char *name;
    bool timed;                                    // The first column is the row's time.
    bool lasting;                                  // The second is the time of its end.
    struct column_schema columns[MAX_COLUMNS + 1]; // Ends with a column that has no name.
};

// NULL for a table that this version does not know.
const struct table_schema *trace_schema(uint32_t table);
