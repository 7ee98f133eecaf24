// Keeps the latest part of a recording in a fixed amount of memory, as compressed chunks.
//
// Stacks come in generations, of which all but the latest two count towards that amount. Other
// definitions are kept until replaced, outside it. Of the remaining chunks, the one that ends
// first goes first, whatever its table and whenever it arrived. So there is a single moment after
// which nothing is missing from any table, and a saved trace starts there: see
// trace_writer/circular/time_shift.h.
#pragma once

#include "base/totals.h"
#include "trace_writer/circular/generation.h"

#define MIN_CIRCULAR_SIZE (16 * KIB)

struct circular;

// It also drops what is older than `held_ns`, unless that is 0.
struct circular *circular_create(uint64_t size, uint64_t held_ns);
void circular_destroy(struct circular *circular);
DEFINE_DESTROYP(circular)

// A writer without a file, whose rows go here. It must not outlive `circular`.
struct trace_writer *circular_create_writer(struct circular *circular);

// The next six are for the writer's thread.

// For a module of the open generation: see `struct module_keys`.
void circular_key_module(struct circular *circular, uint32_t module, uint64_t key);
uint64_t circular_module_key(const struct circular *circular, uint64_t module);
// Shows `observer` chunks with the lasting definitions, and those of the open generation.
void circular_replay_definitions(struct circular *circular, chunk_observer *observer,
                                 void *context);
// Writes the warnings about the recording so far, at time 0.
void circular_write_notes(const struct circular *circular, struct trace_writer *writer);
// The one that ended last, which there must be. It lasts until the next row is written.
const struct generation *circular_last_generation(const struct circular *circular);
void circular_drop_before(struct circular *circular, uint64_t time_ns);

// Sets `held_ns` aside, until the recording reaches `until_ns`, for what follows `from_ns`. The
// size still limits the ring. Also for the writer's thread.
void circular_reserve(struct circular *circular, uint64_t from_ns, uint64_t until_ns);

// Gives `writer` what is held, up to but not including the end of the trace. `totals` are of the
// whole recording, and the result is of what was written. No rows may arrive after it.
struct totals circular_write(struct circular *circular, struct totals totals,
                             struct trace_writer *writer);
// The key of a module of the trace that was written last.
uint64_t circular_written_key(const struct circular *circular, uint64_t module);

// These may be asked from any thread.
uint64_t circular_size(const struct circular *circular);
uint64_t circular_held_size(const struct circular *circular);
uint64_t circular_overwritten_ns(const struct circular *circular);
