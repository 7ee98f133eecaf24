// The machine code of one function and its source positions: from the trace if it is there, and
// otherwise from a binary with the same build ID.
#pragma once

#include "binary/lines/lines.h"
#include "model/model.h"

// A zeroed `function_code` is empty.
struct function_code {
    struct buffer bytes;
    unsigned elf_machine;      // 0 if neither the trace nor a binary says.
    bool is_stored;            // The bytes are from the trace.
    struct line_results lines; // Only `starts` is used.
};

// `binary` is the module's, or NULL.
MUST_CHECK struct error *function_code_init(struct function_code *code, const struct model *model,
                                            const struct model_function *function,
                                            struct binary *binary, struct symbol_search *search);
// Like `function_code_init`, but reads no DWARF, so it is fast enough for thousands of functions.
// The lines are only those in the trace. The code may be empty.
void function_code_init_quickly(struct function_code *code, const struct model *model,
                                const struct model_function *function, struct binary *binary);
void function_code_deinit(struct function_code *code);

// A file here with the module's build ID, or NULL.
struct binary *find_module_binary(const struct model_module *module, struct symbol_search *search);

// The result's file is empty if the address has no line.
struct line_start function_code_line(const struct function_code *code, file_address address);
