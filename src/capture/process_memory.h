// The mappings of a running process as they are now, and the bytes in them.
#pragma once

#include "base/arena.h"
#include "binary/address.h"
#include "system/processes.h"

struct loaded_image;

struct process_memory {
    pid_t tid;
    // All mappings, in order of address. Empty if the process is gone.
    VECTOR(struct executable_mapping) mappings;
    struct arena paths;
    int fd; // A file whose offsets are addresses. -1 without ptrace access.
    int pagemap_fd;
};

void process_memory_init(struct process_memory *memory, pid_t tid);
void process_memory_deinit(struct process_memory *memory);

// NULL if nothing is mapped there.
const struct executable_mapping *process_memory_find(const struct process_memory *memory,
                                                     process_address address);

struct page_addresses VECTOR_OF(process_address);

// Appends the pages of `range`, which starts in `mapping`, that can be read without changing the
// process. Reading an anonymous page that the process has not touched could cost it a huge page.
void process_memory_list_pages(const struct process_memory *memory,
                               const struct executable_mapping *mapping, struct address_range range,
                               struct page_addresses *ret);

// Finds the loaded ELF image that has code in `range`. Returns the mapping of its header, or NULL.
const struct executable_mapping *process_memory_find_image(const struct process_memory *memory,
                                                           struct address_range range,
                                                           struct loaded_image *ret);
// Returns the address at which the kernel started the process's program, or 0.
process_address process_memory_entry_point(const struct process_memory *memory, bool is_32_bit);

static inline struct address_range mapping_range(const struct executable_mapping *mapping)
{
    return (struct address_range){mapping->start, mapping->start + mapping->size};
}
