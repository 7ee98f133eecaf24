// Keeps a source that samples every event from losing any.
//
// Events such as page faults come in bursts of hundreds of thousands a second, and a ring holds
// only a few hundred copies of a whole stack. So each is sampled a second time, with a small copy,
// into a ring that holds thousands. That sample is used if the first was lost.
#pragma once

#include "capture/sources/sampler.h"

struct spare_samples {
    struct sampler sampler;
    VECTOR(struct sample_facts) latest; // Of the first sampler on each CPU, until its twin comes.
};

// `first` is open, and has no events yet: the kernel runs an event's handlers from the newest to
// the oldest, so the spare's events are added before its own, and their records follow its own.
// The losses of `first` are then no longer reported. Close it with `spare_samples_close`.
MUST_CHECK struct error *spare_samples_open(struct spare_samples *spare, struct sampler *first,
                                            const struct id_vector *cpus);
// It may be zeroed.
void spare_samples_close(struct spare_samples *spare);
