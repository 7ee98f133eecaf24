// Writes events as they come, in any format. Only a workbook is held in memory.
#pragma once

#include "cli/output.h"
#include "render/events/sheet.h"

#define LISTING_FLUSH_SIZE (64 * KIB)

struct event_listing {
    const struct output *output;
    FILE *file; // NULL for a workbook.
    struct event_lines lines;
    struct event_sheet sheet;
    uint64_t rows;
    int failure; // The errno of a write. EPIPE is no error: the reader has seen enough.
};

// The rest of the answer is written when it closes. A zeroed one may be deinitialised.
MUST_CHECK struct error *event_listing_open(struct event_listing *listing,
                                            const struct output *output,
                                            const struct listing_options *options,
                                            struct answer *answer);
void event_listing_deinit(struct event_listing *listing);

// These return false once there is no use in going on.
bool event_listing_add(struct event_listing *listing, const struct event_entry *entry);
bool event_listing_add_loss(struct event_listing *listing, const struct trace_incident *loss,
                            const struct thread_names *thread);
bool event_listing_flush(struct event_listing *listing);

// Writes the answer's warnings too.
MUST_CHECK struct error *event_listing_close(struct event_listing *listing);
