// Reads the counters of a program from the memory that it publishes.
#pragma once

#include "base/arena.h"
#include "system/published/program_memory.h"

// A counter's own value, or that of one of its instances.
struct program_counter {
    const char *object, *name, *description;
    const char *instance; // NULL for the counter's own value.
    unsigned type;        // KT_COUNTER_*.
    uint64_t value, base;
    uint64_t identity; // Differs each time that an instance is opened.
};

struct program_counters VECTOR_OF(struct program_counter);

// Appends to `ret`, with the text in `arena`. A counter that has instances is left out while it has
// no value of its own.
void program_counters_read(const struct program_memory *memory, struct arena *arena,
                           struct program_counters *ret);
