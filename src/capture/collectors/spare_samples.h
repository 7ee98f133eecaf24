// Keeps a source that samples every event from losing any.
//
// Events such as page faults come in bursts of hundreds of thousands a second, and a ring holds at
// most a few hundred copies of a whole stack. So each event is sampled twice more: with the top of
// its stack, of which a ring holds thousands, and with only its address, of which it holds far
// more. The best of the three that arrives is kept.
#pragma once

#include "capture/collectors/sampler.h"

#define SPARE_SAMPLERS 2

// The latest sample on a CPU.
struct latest_sample {
    uint32_t tid;
    unsigned duplicates_to_come;
    uint64_t address;
};

// A zeroed struct has no samplers.
struct spare_samples {
    struct spare_sampler {
        struct sampler sampler;
        struct spare_samples *owner;
    } samplers[SPARE_SAMPLERS]; // Smallest records first.
    unsigned count;
    VECTOR(struct latest_sample) latest; // By CPU.
};

// Some kernels from 6.3 on prepare one sample for all the handlers of an event, so that each record
// takes the room and the time of the first. Spare samples are of no use there.
bool spare_samples_can_work(void);

// `whole` is open, and has no events yet. The kernel runs the handlers of an event from the newest
// to the oldest, so on each CPU add an event to each of `samplers` in order, and then to `whole`.
// The fullest record then arrives first. Only the losses of `samplers[0]` are reported.
MUST_CHECK struct error *spare_samples_open(struct spare_samples *spare, struct sampler *whole,
                                            const struct id_vector *cpus);
void spare_samples_close(struct spare_samples *spare);
