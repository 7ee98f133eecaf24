// Reads the probes of a program from the memory that it publishes.
#pragma once

#include "system/published/probe_reading.h"
#include "system/published/program_memory.h"

// Visits each probe once without a thread, and then for each thread that has passed it. Returns
// how many probes there are.
size_t program_probes_visit(const struct program_memory *memory, probe_visitor *visitor,
                            void *context);
// Makes the records, as they are now, the baselines. The program goes on counting undisturbed.
void program_probes_reset(const struct program_memory *memory);

// Why the readings are incomplete, as the rest of a sentence about the process; or NULL.
const char *program_probes_caveat(const struct program_memory *memory);
