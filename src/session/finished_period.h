// The last step for a period's file. Each function does nothing if the file has been moved,
// removed or replaced.
#pragma once

#include "rotation/rotator.h"

struct recorder;

// Replaces the file with one that has the same rows in far fewer chunks, and an index. Sets
// `*ret_size` if the file was replaced. No other thread of the process may be running.
MUST_CHECK struct error *finish_period(const struct recorder *recorder,
                                       const struct written_period *period, bool with_details,
                                       uint64_t *ret_size);
void remove_period(const struct written_period *period);
