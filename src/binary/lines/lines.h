// Source lines and inlined calls, from DWARF or from a binary's other readers.
//
// DWARF is large, complex and sometimes wrong, and libdw has crashed on it. So it is read in a
// child process: whatever goes wrong costs only that binary's lines, and the memory goes back at
// once. Forking costs more the more binaries are open, so small ones share a child, and a crash is
// blamed on a binary only if that was the child's first. Read lines only while the process has a
// single thread.
#pragma once

#include "base/string_pool.h"
#include "binary/binary.h"

struct debug_info;

struct line_query {
    VECTOR(file_address) addresses;      // Sorted. Each gets its chain of inlined calls.
    VECTOR(struct address_range) ranges; // Sorted and disjoint. Each gets a line for all its code.
    // Also asks for the callee at each address that is the last byte of a direct call, and for the
    // functions that own each address.
    bool wants_callees;
    // Asks instead for every source position in the units that contain the addresses.
    bool wants_positions;
    // If set, this function answers the query in the child, and the results hold only its answer,
    // in `storage`.
    void (*answer)(struct debug_info *info, const struct line_query *query, struct buffer *ret);
};

struct inline_level {
    size_t address_index;
    unsigned depth;       // 0 is the innermost.
    const char *function; // As the linker would name it; empty in the outermost level.
    const char *file;
    unsigned line;
};

// A line that applies from `address` up to the next line_start. The file is empty where there is no
// line.
struct line_start {
    file_address address;
    const char *file;
    unsigned line;
};

struct named_callee {
    file_address call;
    const char *function, *caller; // As in an inline level.
};

// A function whose code is at an address.
struct code_owner {
    file_address address;
    const char *function;
    bool is_described; // The address has the inlined calls of the last owner that has this set.
};

struct source_position {
    unsigned line, column; // From 1. The column is 0 if it is not known.
};

// What the DWARF says of a file's text.
struct file_evidence {
    uint64_t digest; // As in source_check.h, or 0.
    VECTOR(struct source_position) positions;
};

// A zeroed struct holds no results.
struct line_results {
    VECTOR(struct inline_level) levels; // By address, then by depth.
    VECTOR(struct line_start) starts;
    VECTOR(struct named_callee) callees;
    VECTOR(struct code_owner) owners;
    struct string_pool paths;
    VECTOR(struct file_evidence) files; // For each path.
    // What is wrong with the files that the DWARF is in, such as "a.dwo is missing", and the
    // indexes of the addresses that may lack inlined calls as a result.
    struct string_pool faults;
    struct id_map incomplete;
    struct buffer storage;
};

struct line_job {
    struct binary *binary; // If it is NULL, or has no lines, the results stay empty.
    struct line_query query;
    struct line_results results;
    struct error *failure;
};

void line_job_deinit(struct line_job *job);
void line_query_sort(struct line_query *query); // Sorts the addresses.
void line_query_deinit(struct line_query *query);
void line_results_deinit(struct line_results *results);

// For a binary without DWARF: what is wrong with its debug file, or NULL. A missing file counts
// only if the binary names it, and is not a distribution's. The caller frees the text.
char *binary_debug_link_fault(struct binary *binary, struct symbol_search *search);

// `search` finds files that the DWARF refers to.
void line_jobs_run(struct line_job *jobs, size_t count, struct symbol_search *search);
// Runs one job, for a single binary.
MUST_CHECK struct error *binary_read_lines(struct binary *binary, struct symbol_search *search,
                                           const struct line_query *query,
                                           struct line_results *ret);
