// Reads the records of records.h. Their strings and line tables are a process's memory, so they may
// hold anything. Time and memory are linear in their size.
#pragma once

#include "base/bytes.h"
#include "binary/address.h"

// A string as CPython stores it.
struct python_text {
    struct bytes units; // Empty if it could not be read.
    unsigned width;     // Bytes in each unit: 1, 2 or 4.
};

struct python_frame {
    struct python_text name, file;
    uint32_t first_line;
    uint32_t line; // 0 if it is not known, or the instruction has none.
    uint32_t id;   // For the caller's use.
};

// One call of the interpreter's C function.
struct python_entry {
    process_address address; // An address within the call's native frame.
    size_t end; // The call's frames are in `order`, from the previous entry's `end` up to this.
};

// A zeroed stack is empty. A filled one points into the records.
struct python_stack {
    unsigned minor_version;
    VECTOR(struct python_frame) frames; // Each distinct frame once.
    struct id_vector order;             // Indexes into `frames`, innermost first.
    VECTOR(struct python_entry) entries;
    // If so, the frames after the last entry are only the inner part of a further call.
    bool is_too_deep;
};

void python_stack_deinit(struct python_stack *stack);
// Replaces `stack`. Stops at the first record that is incomplete or invalid.
void python_stack_read(struct python_stack *stack, struct bytes records);

// The line of the instruction at `index`, by a code object's co_linetable; or 0.
uint32_t python_find_line(struct bytes table, uint32_t first_line, uint64_t index);
// Appends `text` as UTF-8, without any NUL.
void python_text_append(struct buffer *buffer, struct python_text text);
