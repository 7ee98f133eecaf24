// The names that tables make up: for their columns, and for pools of threads.
#pragma once

#include "base/bytes.h"
#include "base/string_pool.h"

// Returns the thread's name with * for each number. The result is stored in `room`.
const char *thread_pool_name(const char *thread, struct buffer *room);

// Returns `name`, or if `taken` has it, a copy with a suffix such as #2. Names are compared
// ignoring case, as SQL does.
const char *take_unique_name(struct string_pool *taken, const char *name, struct arena *arena);
bool name_is_taken(const struct string_pool *taken, const char *name);
