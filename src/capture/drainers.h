// Spreads the copying of stacks out of the rings over threads.
//
// The draining thread still reads every record's header in order of time, and sets aside its place
// in the queue, so order and losses are as they are without these. Only the stack's bytes follow
// later: before the queue hands that block on, and before the kernel gets the record's room back.
#pragma once

#include "capture/stream.h"

struct drainers;

// `count` includes the calling thread. The streams must outlive the drainers.
MUST_CHECK struct error *drainers_create(struct stream_set *streams, unsigned count,
                                         struct drainers **ret);
// Finishes first.
void drainers_destroy(struct drainers *drainers);
DEFINE_DESTROYP(drainers)

// As ring_copy, into the latest message of the queue, but by the next `drainers_finish`.
void drainers_copy(struct drainers *drainers, const struct ring *ring, size_t offset, void *out,
                   size_t size);
// While this holds, records that have been read must stay in their rings.
bool drainers_have_work(const struct drainers *drainers);
// Makes the copies, and gives the kernel back all that has been read.
void drainers_finish(struct drainers *drainers);
