// Keeps the latest part of a recording in a fixed amount of memory, as compressed chunks.
//
// Definitions are kept until replaced, outside that amount. Of the other chunks, the one that ends
// first goes first, whatever its table and whenever it arrived. So there is a single moment after
// which nothing is missing from any table, and a saved trace starts there: see
// trace_writer/circular/time_shift.h.
#pragma once

#include "base/totals.h"
#include "trace_writer/writer.h"

#define MIN_CIRCULAR_SIZE (16 * KIB)

struct circular;

struct circular *circular_create(uint64_t size);
void circular_destroy(struct circular *circular);
DEFINE_DESTROYP(circular)

// A writer without a file, whose rows go here. It must not outlive `circular`.
struct trace_writer *circular_create_writer(struct circular *circular);

// Gives `writer` what is held, up to but not including the end of the trace. `totals` are of the
// whole recording, and the result is of what was written. No rows may arrive after it.
struct totals circular_write(struct circular *circular, struct totals totals,
                             struct trace_writer *writer);

// These may be asked from any thread.
uint64_t circular_held_size(const struct circular *circular);
uint64_t circular_overwritten_ns(const struct circular *circular);
