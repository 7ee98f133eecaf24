// Saves less than a circular recording holds.
#pragma once

#include "trace_writer/circular/circular.h"

// From now on, treats everything before `from_ns` as overwritten.
void circular_narrow(struct circular *circular, uint64_t from_ns);
// Drops what came before `from_ns`, for a reader who wants no more and so needs no warning.
void circular_select(struct circular *circular, uint64_t from_ns);
// Narrows the ring to about its newest `size` bytes. Returns false if that changes nothing.
bool circular_narrow_to_size(struct circular *circular, uint64_t size);
