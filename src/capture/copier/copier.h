// A BPF program that copies the part of a user stack that is in use, for an event of perf's.
//
// The event writes its record as usual, but without a stack. The copy goes to a ring of the
// copier's on the same CPU, next to that record in time. If that ring is full, only the stack is
// lost.
#pragma once

#include "capture/copier/copies.h"
#include "system/tracepoints/records.h"

// Which of a tracepoint's records need a stack: those whose `field` is one of `values`.
struct copy_filter {
    struct tracepoint_field field;
    const struct id_vector *values; // NULL for all.
};

// Returns the recording's copier, loading it on first use, or NULL if it is unavailable.
struct copier *copier_of(struct stream_set *streams);
void copier_destroy(struct copier *copier);
DEFINE_DESTROYP(copier)
const struct bpf_programs *copier_programs(const struct copier *copier);

// Attaches the copier to the stream's events from `first` on, which must not be tracepoints.
MUST_CHECK struct error *copier_serve_events(struct copier *copier, struct stream *stream,
                                             size_t first);
// Says when the copier would copy for `tracepoint`, or that it cannot. `tracepoint` is
// subsystem:event, or NULL for any other kind of event.
enum copy_timing copier_timing_for(const struct copier *copier, const char *tracepoint);
// Call this after the tracepoint's events are open. The name is not copied.
MUST_CHECK struct error *copier_serve_tracepoint(struct copier *copier, const char *tracepoint,
                                                 uint64_t id, struct copy_filter filter);

// Returns the copy that goes with a record of `stream` from one of the target's threads. The copy
// lasts until the next call. If there is none, the result is empty and marked as lost.
struct copied_stack copier_take(struct copier *copier, const struct stream *stream,
                                struct copy_key key, uint16_t *ret_life);
// Discards the copies that no record from `clock_ns` on can need.
void copier_catch_up(struct copier *copier, uint64_t clock_ns);
