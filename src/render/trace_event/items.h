// What the parts of the document share. Each item is begun, given more members, and ended.
#pragma once

#include <stdio.h>

#include "base/digits.h"
#include "base/quote.h"
#include "select/selection.h"

struct item_writer {
    const struct selection *selection;
    FILE *file;
    struct buffer out; // Output not yet written to `file`.
    bool has_items;
};

struct track_id {
    uint64_t pid, tid;
};

void begin_item(struct item_writer *items, char phase, struct track_id track, const char *name,
                uint64_t time_ns);

// `before` is JSON, such as ,"cat":
static inline void put_item_text(struct item_writer *items, const char *before, const char *text)
{
    buffer_append_text(&items->out, before);
    escape_for_json(&items->out, text_bytes(text));
}

static inline void put_item_number(struct item_writer *items, const char *before, uint64_t number)
{
    buffer_append_text(&items->out, before);
    buffer_end_at(&items->out, write_decimal(buffer_room(&items->out, NUMBER_ROOM), number));
}

void end_item(struct item_writer *items, const char *ending);
// `thread` may be NULL.
void name_track(struct item_writer *items, struct track_id track, const char *process,
                const char *thread);

void write_sample_items(struct item_writer *items, bool with_inlined);
void write_event_items(struct item_writer *items);
