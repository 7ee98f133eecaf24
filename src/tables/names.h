// The names that tables make up: for their columns, and for pools of threads.
#pragma once

#include "base/bytes.h"
#include "base/string_pool.h"

// The name of the thread, with * for each number. It is in `room`.
const char *thread_pool_name(const char *thread, struct buffer *room);

// The names of a table's columns, which SQL tells apart only by more than their letter case.
// Returns `name`, or if `taken` has that, a copy with #2, #3 or a later number after it.
const char *take_unique_name(struct string_pool *taken, const char *name, struct arena *arena);
bool name_is_taken(const struct string_pool *taken, const char *name);
