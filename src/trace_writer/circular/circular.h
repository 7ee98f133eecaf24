// Keeps the latest part of a recording in a fixed amount of memory, as compressed chunks.
//
// Stacks are grouped in generations, and all but the latest two count towards the limit. Other
// definitions are kept until replaced, and do not count. The remaining chunks are dropped in order
// of end time, whatever their table or order of arrival. So there is a single moment after which
// nothing is missing from any table, and a saved trace starts there: see
// trace_writer/circular/time_shift.h.
#pragma once

#include "base/totals.h"
#include "trace_writer/circular/generation.h"

#define MIN_CIRCULAR_SIZE (16 * KIB)

struct circular;

// The ring also drops rows older than `held_ns`, unless that is 0.
struct circular *circular_create(uint64_t size, uint64_t held_ns);
void circular_destroy(struct circular *circular);
DEFINE_DESTROYP(circular)

// A writer without a file, whose rows go here. It must not outlive `circular`.
struct trace_writer *circular_create_writer(struct circular *circular);

// Call the next six functions on the writer's thread.

// Sets or gets the key of a module of the open generation: see `struct module_keys`.
void circular_key_module(struct circular *circular, uint32_t module, uint64_t key);
uint64_t circular_module_key(const struct circular *circular, uint64_t module);
// Shows `observer` chunks with the lasting definitions, and those of the open generation.
void circular_replay_definitions(struct circular *circular, chunk_observer *observer,
                                 void *context);
// Writes the warnings about the recording so far, at time 0.
void circular_write_notes(const struct circular *circular, struct trace_writer *writer);
// The generation that ended last, which must exist. Valid until the next row is written.
const struct generation *circular_last_generation(const struct circular *circular);
void circular_drop_before(struct circular *circular, uint64_t time_ns);

// Exempts rows from `from_ns` on from the `held_ns` limit, until the recording reaches `until_ns`.
// The size limit still applies. Call on the writer's thread.
void circular_reserve(struct circular *circular, uint64_t from_ns, uint64_t until_ns);

// Writes the ring's contents to `writer`, without the end row. `totals` cover the whole recording,
// and the result covers what was written. No rows may be added afterwards.
struct totals circular_write(struct circular *circular, struct totals totals,
                             struct trace_writer *writer);
// The key of a module of the trace that was written last.
uint64_t circular_written_key(const struct circular *circular, uint64_t module);

// These functions may be called from any thread.
uint64_t circular_size(const struct circular *circular);
uint64_t circular_held_size(const struct circular *circular);
uint64_t circular_overwritten_ns(const struct circular *circular);
