// Samples of one source, each with the kernel's frames and a copy of the top of the user stack.
#pragma once

#include "capture/collectors/context_swaps.h"
#include "capture/copier/copies.h"

// What is known of a sample before its stack is copied.
struct sample_facts {
    struct message origin;
    uint64_t address;
    uint64_t period;                 // The event's period.
    uint64_t count;                  // The event's total so far, with PERF_SAMPLE_READ.
    uint32_t repeats, skipped_ticks; // See struct sample_message.
    bool in_user;
    bool has_user_state; // The record has user registers. A kernel thread's has none.
};

struct sampler {
    struct stream stream; // First, so that a stream pointer casts to the sampler.
    // The owner may change this group before adding events. Stacks come from the copier, or else
    // perf copies `stack_copy_size` bytes. With neither, a sample has only its address.
    struct copier *copier;
    uint32_t stack_copy_size;
    bool on_whole_cpus; // The events see every thread, so `keep` must choose the target's.
    // Samples are taken by an ordinary interrupt, so they wait while interrupts are off.
    bool is_maskable;
    bool is_spare; // Stands in for another sampler's lost samples, with a smaller copy.
    // Decides whether to keep a sample, and may set its time, repeats and skipped ticks. `context`
    // is the stream's. NULL keeps all.
    bool (*keep)(void *context, struct sample_facts *sample);

    uint32_t source;
    uint64_t period;
    enum copy_timing timing;
    unsigned max_kernel_frames;
    struct context_swaps swaps;
    // Running totals. Samples of `own_faults` are left out.
    uint64_t dropped, throttles, own_faults;
};

// What the samples of a trace are of. The ids count from 1.
struct sample_sources VECTOR_OF(struct trace_source);

// Returns `source` with its id.
struct trace_source sample_sources_add(struct sample_sources *sources, struct trace_source source);
// Makes a ring on each of `cpus`. The sampler must not move afterwards.
MUST_CHECK struct error *sampler_open(struct sampler *sampler, struct stream_set *streams,
                                      struct trace_source source, const struct id_vector *cpus,
                                      size_t ring_size);
// Accepts a zeroed sampler.
void sampler_close(struct sampler *sampler);
// Follows the target on the CPU of one of its rings. `attributes` need only say what to count.
MUST_CHECK struct error *sampler_add_event(struct sampler *sampler, const struct ring *ring,
                                           struct perf_event_attr attributes);
// Returns the kernel's `count` minus the recorder's own page faults. Unread samples may be the
// recorder's too, so they are not counted yet.
uint64_t sampler_count_of_others(struct sampler *sampler, uint64_t count);
