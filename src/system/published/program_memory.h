// The memory that an instrumented program publishes, as another process sees it.
//
// The program can change any byte of it at any time. Whatever is read from `header` is therefore
// read once, and checked before it is used. The file cannot shrink, so no read can fault.
#pragma once

#include <sys/types.h>

#include "abi/memory.h"
#include "base/error.h"
#include "base/vector.h"

struct program_memory {
    pid_t pid;
    int fd; // Our own open file description, since OFD locks belong to one.
    uint64_t inode, file_size;
    struct kt_memory *header;
};

struct program_memories VECTOR_OF(struct program_memory);

// `fd` stays the caller's. False if it is not a program's memory, or cannot be mapped.
bool program_memory_init(struct program_memory *memory, int fd, pid_t pid);
void program_memory_deinit(struct program_memory *memory);

enum search_result {
    SEARCH_DONE,
    SEARCH_GONE,
    SEARCH_DENIED, // The process is not ours to look into.
    SEARCH_CLOSED, // The process has closed its memory's descriptor, and only root can do without.
};

typedef bool inode_test(const void *context, uint64_t inode);
// Appends the memory of a process: more than one if it has several copies of libkerntide.
// `is_known`, which may be NULL, says which to skip.
enum search_result program_memory_search(pid_t pid, inode_test *is_known, const void *context,
                                         struct program_memories *ret);

// For any result but SEARCH_DONE.
RETURNS_ERROR struct error *search_result_error(enum search_result result, pid_t pid);

// False once the program has exited or called exec.
bool program_memory_is_in_use(const struct program_memory *memory);
// Maps part of the file, or returns NULL if that is out of bounds.
void *program_memory_map(const struct program_memory *memory, uint64_t offset, uint64_t size);
