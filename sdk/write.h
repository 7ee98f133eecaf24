// Writes the events that do not come from a site.
#pragma once

#include <stdint.h>

#pragma GCC visibility push(hidden)

// Writes `numbers` as an event of the entry `id`, for one session.
void kt_write_numbers(unsigned id, unsigned slot, const uint64_t *numbers, unsigned count);

#pragma GCC visibility pop
