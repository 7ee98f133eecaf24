// Disassembles functions of a trace, opening each module's binary once.
#pragma once

#include "annotate/function_code.h"
#include "binary/architecture.h"

struct module_binary {
    bool was_sought;
    struct binary *binary;
};

struct code_reader {
    const struct model *model;
    struct symbol_search *search;
    VECTOR(struct module_binary) binaries; // By module.
    struct id_map functions_at;            // By module and address.
    VECTOR(bool) ran_as_32_bit;            // By module. Empty until it is needed.
    struct buffer text;
};

void code_reader_init(struct code_reader *reader, const struct model *model,
                      struct symbol_search *search);
void code_reader_deinit(struct code_reader *reader);

// Returns the module's binary, which the reader owns, or NULL if no file has its build ID.
struct binary *code_reader_binary(struct code_reader *reader, uint32_t module);
// Appends the function's instructions.
MUST_CHECK struct error *code_reader_disassemble(struct code_reader *reader,
                                                 const struct model_function *function,
                                                 const struct function_code *code,
                                                 struct instructions *ret);
// Formats an instruction with its callee's name. The text is valid until the next call.
const char *code_reader_text(struct code_reader *reader, uint32_t module,
                             const struct instruction *instruction);
