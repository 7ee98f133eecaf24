// Events as a table, for a workbook. It has the columns of CSV, and one for each field.
#pragma once

#include "render/events/lines.h"
#include "render/events/row_spool.h"

// A sheet has one more row, for the names.
#define MAX_SHEET_EVENTS ((UINT64_C(1) << 20) - 1)

struct sheet_field {
    const char *name;
    enum column_type type; // The narrowest that holds each value so far exactly.
};

// Zeroed, with `options` and `answer` set, it is empty.
struct event_sheet {
    const struct listing_options *options;
    struct answer *answer;
    struct table leading; // The columns before the fields, and the latest row of them.
    struct row_spool *spool;
    VECTOR(struct sheet_field) fields;
    struct string_pool field_names;
    struct buffer scratch;
};

void event_sheet_deinit(struct event_sheet *sheet);
// False if it can take no more.
bool event_sheet_add(struct event_sheet *sheet, const struct event_entry *entry);
// Adds the table `events` to the answer.
void event_sheet_finish(struct event_sheet *sheet);
