// Reads the records of records.h. Their strings and line tables are a process's memory, so they may
// hold anything. Time and memory are linear in their size.
#pragma once

#include "base/bytes.h"
#include "binary/address.h"

// A string as CPython stores it.
struct python_text {
    struct bytes units; // Empty if it could not be read.
    unsigned width;     // Of each: 1, 2 or 4 bytes.
};

struct python_frame {
    struct python_text name, file;
    uint32_t first_line;
    uint32_t line; // 0 if it is not known, or the instruction has none.
    uint32_t id;   // For the caller's use.
};

// One call of the interpreter's C function.
struct python_entry {
    process_address address; // Within its native frame.
    size_t end;              // Its frames are those of `order` from the last one's end up to here.
};

// A zeroed one is empty. It points into the records.
struct python_stack {
    unsigned minor_version;
    VECTOR(struct python_frame) frames; // Each distinct one.
    struct id_vector order;             // Indexes of those, from the innermost.
    VECTOR(struct python_entry) entries;
    bool is_too_deep; // The frames after the last entry are then only the inner ones of another.
};

void python_stack_deinit(struct python_stack *stack);
// Replaces `stack`. It stops at the first record that is not whole, or makes no sense.
void python_stack_read(struct python_stack *stack, struct bytes records);

// The line of the instruction at `index`, by a code object's co_linetable; or 0.
uint32_t python_find_line(struct bytes table, uint32_t first_line, uint64_t index);
// Appends it as UTF-8, without a NUL in it.
void python_text_append(struct buffer *buffer, struct python_text text);
