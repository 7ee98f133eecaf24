// Spares a busy thread the page faults of its ring.
//
// A fault on shared memory costs as much as the 170 small events that fill the page, and having the
// kernel fill many pages in one call saves only a quarter of that. One huge page costs a tenth of
// its small pages. A thread gets a huge page only when it has just shown that it will fill it soon.
#pragma once

#include "sdk/segments.h"

#pragma GCC visibility push(hidden)

// Starts pacing a ring that is at position 0 and has no pages yet.
void kt_huge_pages_start(struct kt_segment_use *use);
// Call this before the thread writes past `use->pace.due`. Preserves errno.
void kt_huge_pages_advance(struct kt_segment_use *use, uint64_t position);

#pragma GCC visibility pop
