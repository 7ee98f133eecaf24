// The entries in which a program describes what it publishes, copied and checked.
#pragma once

#include "base/bytes.h"
#include "system/published/program_memory.h"

#define MAX_ENTRY_FIELDS 64

struct entry_field {
    const char *name;
    unsigned kind, element_size; // As in abi/memory.h.
};

// An entry's strings point into its own `bytes`.
struct catalog_entry {
    // An event's provider and name. For a probe these hold its name and description, and for a
    // counter its object and name.
    const char *provider, *name;
    const char *description; // For a counter.
    unsigned field_count;
    struct entry_field fields[MAX_ENTRY_FIELDS];
    union {
        struct kt_entry heading;
        uint8_t bytes[sizeof(struct kt_entry) + KT_MAX_ENTRY_TEXT];
    };
};

// Ids run from 1 to below this.
unsigned catalog_limit(const struct program_memory *memory);
// False if the entry is malformed, or not yet whole.
bool catalog_read(const struct program_memory *memory, unsigned id, struct catalog_entry *ret);

static inline struct bytes catalog_entry_bytes(const struct catalog_entry *entry)
{
    return (struct bytes){entry->bytes, sizeof(entry->heading) + entry->heading.text_size};
}
