// Gives waits their files in a trace that has the events of --trace file, but not those of --trace
// wait. A call's event comes only as it returns, so they are all read first.
#pragma once

#include "analysis/path/moments.h"
#include "model/timeline.h"

struct file_calls {
    VECTOR(struct moments) threads; // Where each call starts, with its file's number, and ends.
    VECTOR(const struct wait_object *) files;
};

void file_calls_init(struct file_calls *calls, struct timeline *timeline);
void file_calls_deinit(struct file_calls *calls);

// The file of the call that a span starts in, or NULL.
static inline const struct wait_object *file_calls_find(struct file_calls *calls,
                                                        const struct span *span)
{
    if (span->thread >= calls->threads.count)
        return NULL;
    struct moments *edges = &calls->threads.items[span->thread];
    size_t count = moments_before(edges, span->start_ns);
    return count ? calls->files.items[edges->items[count - 1].what] : NULL;
}
