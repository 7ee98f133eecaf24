// The descriptions of what this process publishes. They are copies, so they outlive a dlclose.
#pragma once

#include <string.h>

#include "sdk/process.h"

struct kt_text {
    const char *data;
    size_t size; // Includes the terminator.
};

static inline struct kt_text kt_whole_text(const char *text)
{
    return (struct kt_text){text, strlen(text) + 1};
}

#pragma GCC visibility push(hidden)

// A zero byte, which sites without a catalog entry test as their mask of sessions.
extern const char kt_no_sessions;

// Returns the id of the entry with this heading and text, adding it if it is new, or 0 if there is
// no room. By then, the sessions that want it have their bits set.
unsigned kt_catalog_add(struct kt_entry *heading, const struct kt_text *parts, size_t part_count);
// Returns the entry's number within its kind, in [1, limit), or 0 if the numbers have run out.
unsigned kt_catalog_number(unsigned id, enum kt_entry_kind kind, unsigned limit);
// Returns NULL if another thread is still adding the entry.
const struct kt_entry *kt_catalog_entry(unsigned id);
// Returns an upper bound on entry ids, exclusive.
unsigned kt_catalog_limit(const struct kt_memory *memory);
void kt_catalog_copy(struct kt_memory *child, const struct kt_memory *parent);

#pragma GCC visibility pop
