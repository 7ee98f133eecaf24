// The table with which Go's runtime walks and names its own stacks, so that stripping leaves it in.
// This reads the formats of Go 1.16 and later from plain bytes. Go's runtime/symtab.go defines
// them.
#pragma once

#include "base/bytes.h"
#include "binary/address.h"

#define GO_HEADER_WORDS 8 // After the first 8 bytes.
#define GO_MAX_NAME_SIZE (64 * KIB)
#define GO_DAMAGED "its Go function table is damaged"

// Each format is named for the first release that wrote it.
enum go_format {
    GO_1_16,
    GO_1_18,
    GO_1_20,
};

struct go_header {
    enum go_format format;
    unsigned word_size, instruction_size;
    uint64_t function_count;
    uint64_t names, units, files, values, functions; // Where each part starts, from the header.
};

struct go_table {
    struct go_header header;
    struct bytes names, units, files, values, functions;
    file_address text; // The base of the functions' addresses.
};

enum go_function_flags {
    GO_TOP_FRAME = 1,            // Go's own tracebacks end here.
    GO_WRITES_STACK_POINTER = 2, // In a way that `frame_sizes` does not follow.
};

struct go_function {
    struct address_range range; // With the padding after it.
    const char *name;           // NULL if it is empty or too long.
    unsigned flags;             // Go 1.16 has none.
    uint32_t unit;
    // For go_table_runs(). Each is 0 if the function has none, as C code does.
    uint32_t frame_sizes, files, lines, inlined_calls;
    bool has_inline_tree;
    uint64_t inline_tree; // An address in Go 1.16, and later an offset into the functions' data.
};

// A value that holds from the end of the run before, or from the start of the function.
struct go_run {
    file_address end;
    int32_t value;
};

struct go_runs VECTOR_OF(struct go_run);

struct go_inlined_call {
    const char *name;
    // The offset, in the outer function, of an instruction that has the call's source position.
    uint32_t call_offset;
};

MUST_CHECK struct error *go_header_parse(struct bytes bytes, struct go_header *ret);
// Checks every function's entry. `bytes` starts with the header, and must outlive the table. `text`
// is the runtime's symbol of that name, and `code` is what the functions must span.
MUST_CHECK struct error *go_table_init(struct go_table *table, struct bytes bytes,
                                       file_address text, struct address_range code);

// The index of the function that `address` is in or after. False outside of Go's code.
bool go_table_find(const struct go_table *table, file_address address, size_t *ret);
struct go_function go_table_function(const struct go_table *table, size_t index);
// Replaces `runs` with one of the function's lists of values. It has at most a run for each byte of
// the function.
void go_table_runs(const struct go_table *table, const struct go_function *function, uint32_t list,
                   struct go_runs *runs);
// NULL past the last run.
const struct go_run *go_runs_find(const struct go_runs *runs, file_address address);
// `number` is a value of the function's `files`. NULL if there is no such file.
const char *go_table_file(const struct go_table *table, const struct go_function *function,
                          int32_t number);

// An inline tree is an array of calls, and lies outside of the table.
size_t go_inlined_call_size(const struct go_table *table);
bool go_table_inlined_call(const struct go_table *table, struct bytes entry,
                           struct go_inlined_call *ret);
