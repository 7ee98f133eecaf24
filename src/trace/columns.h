// Turns rows into a chunk's payload, and back.
//
// A payload names its own columns, so no chunk depends on another to be decoded. A reader skips
// columns that it does not know and reads absent ones as zero or empty, which is how tables grow.
#pragma once

#include "trace/schema.h"

// Zeroed, with `schema` set, it holds no rows.
struct column_encoder {
    const struct table_schema *schema;
    struct buffer columns[MAX_COLUMNS];
    uint64_t previous[MAX_COLUMNS];
    uint32_t rows;
    size_t size;
    uint64_t first_ns, last_ns;
};

void column_encoder_deinit(struct column_encoder *encoder);
void column_encoder_add(struct column_encoder *encoder, const void *row);
// Replaces `payload` with the rows so far, and empties the encoder.
void column_encoder_take(struct column_encoder *encoder, struct buffer *payload);

struct bound_column {
    struct cursor cursor;
    enum column_encoding encoding;
    size_t offset;
    uint64_t previous;
};

struct column_decoder {
    struct bound_column columns[MAX_COLUMNS];
    size_t column_count;
    uint32_t rows_left;
    bool malformed;
};

// Also sets `row` to the values of absent columns. Pass the same row to every later call.
void column_decoder_init(struct column_decoder *decoder, const struct table_schema *schema,
                         struct bytes payload, uint32_t rows, union trace_row *row);
// False after the last row, or at a malformed one. Text in the row points into the payload.
bool column_decoder_next(struct column_decoder *decoder, union trace_row *row);
// Decodes up to `room` rows, several times faster than `column_decoder_next`. Each of `rows` must
// have begun as a copy of that function's `row`. Returns how many it decoded.
size_t column_decoder_take(struct column_decoder *decoder, union trace_row *rows, size_t room);
