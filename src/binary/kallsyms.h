// The running kernel's functions, from the text of /proc/kallsyms.
#pragma once

#include "base/bytes.h"
#include "binary/symbol_table.h"

// The kernel itself, or a module, or one of the kinds of code that the kernel generates.
struct kernel_part {
    const char *name;              // NULL for the kernel itself.
    struct symbol_table functions; // At their addresses in the running kernel.
};

// A zeroed struct has no symbols.
struct kallsyms {
    struct buffer text;
    VECTOR(struct kernel_part) parts;
    process_address text_start; // The kernel's own; 0 if addresses are hidden from this user.
};

// Takes over `text`.
void kallsyms_init(struct kallsyms *kallsyms, struct buffer text);
// Replaces the contents with the running kernel's symbols, which takes 50 ms.
void kallsyms_read(struct kallsyms *kallsyms);
// Reads only as far as the start of the kernel's text. False if that is not among the first lines.
bool kallsyms_read_text_start(process_address *ret);
void kallsyms_deinit(struct kallsyms *kallsyms);
// Also gives the part that the function is in.
const struct symbol *kallsyms_find(const struct kallsyms *kallsyms, process_address address,
                                   const struct kernel_part **ret_part);
