// Spreads the copying of stacks out of the rings over threads.
//
// The draining thread still reads every record's header in order of time, and sets aside its place
// in the queue, so order and losses are the same as without drainers. Only the stack's bytes follow
// later: before the queue hands that block on, and before the kernel gets the record's room back.
#pragma once

#include "capture/stream.h"

struct drainers;

// `count` includes the calling thread. The streams must outlive the drainers.
MUST_CHECK struct error *drainers_create(struct stream_set *streams, unsigned count,
                                         struct drainers **ret);
// Finishes the pending copies first.
void drainers_destroy(struct drainers *drainers);
DEFINE_DESTROYP(drainers)

// Like ring_copy into the latest message of the queue, but done at the latest by the next
// `drainers_finish`.
void drainers_copy(struct drainers *drainers, const struct ring *ring, size_t offset, void *out,
                   size_t size);
// While this is true, records that have been read must stay in their rings.
bool drainers_have_work(const struct drainers *drainers);
// Makes the copies, and gives the kernel back all that has been read.
void drainers_finish(struct drainers *drainers);
