// Samples of one source, each with the kernel's frames and a copy of the top of the user stack.
#pragma once

#include "capture/collectors/context_swaps.h"
#include "capture/copier/copies.h"

// What is known of a sample before its stack is copied.
struct sample_facts {
    struct message origin;
    uint64_t address;
    uint64_t period;                 // Of its event.
    uint64_t count;                  // Of its event so far, with PERF_SAMPLE_READ.
    uint32_t repeats, skipped_ticks; // See struct sample_message.
    bool in_user;
    bool has_user_state; // Its record has user registers, which a kernel thread's has not.
};

struct sampler {
    struct stream stream; // First, so that the stream leads back here.
    // Its owner may change these before adding events.
    // It has its stacks from the copier, or else `stack_copy_size` from perf. With neither, a
    // sample has only its address.
    struct copier *copier;
    uint32_t stack_copy_size;
    bool on_whole_cpus; // It sees every thread, so `keep` must choose the target's.
    bool is_maskable; // An ordinary interrupt takes its samples, and so waits while those are off.
    bool is_spare;    // It stands in for the samples of another, with a smaller copy.
    // Whether to keep a sample, whose time, repeats and skipped ticks it may set. It gets the
    // stream's context. NULL keeps all.
    bool (*keep)(void *context, struct sample_facts *sample);

    uint32_t source;
    uint64_t period;
    enum copy_timing timing;
    unsigned max_kernel_frames;
    struct context_swaps swaps;
    uint64_t dropped, throttles, own_faults; // So far. The last are left out.
};

// What the samples of a trace are of. The ids count from 1.
struct sample_sources VECTOR_OF(struct trace_source);

// Returns `source` with its id.
struct trace_source sample_sources_add(struct sample_sources *sources, struct trace_source source);
// Makes a ring on each of `cpus`. The sampler must not move afterwards.
MUST_CHECK struct error *sampler_open(struct sampler *sampler, struct stream_set *streams,
                                      struct trace_source source, const struct id_vector *cpus,
                                      size_t ring_size);
// It may be zeroed.
void sampler_close(struct sampler *sampler);
// Follows the target on the CPU of one of its rings. `attributes` need only say what to count.
MUST_CHECK struct error *sampler_add_event(struct sampler *sampler, const struct ring *ring,
                                           struct perf_event_attr attributes);
// The kernel's count, less the recorder's page faults. Samples that are still unread may be its
// too, so they are held back.
uint64_t sampler_count_of_others(struct sampler *sampler, uint64_t count);
