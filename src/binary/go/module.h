// Finds and reads the Go code's tables in an ELF file.
//
// The function table's section has a name that depends on the release and the linker, or has none.
// The runtime itself finds the table through its `moduledata`, a struct that also has the start of
// Go's code and the place of the inline trees. So that struct is sought, by its shape.
#pragma once

#include "binary/elf_file.h"
#include "binary/go/pclntab.h"

// A zeroed module has no functions.
struct go_module {
    const struct elf_file *file;
    bool is_go;  // True even if the table cannot be read.
    bool is_all; // The table covers all of the file's code, as without cgo.
    struct go_table table;
    file_address function_data; // The base of the offsets of inline trees.
    struct buffer storage;
};

// Succeeds for a file without Go code too, and then costs a look at its sections' names.
MUST_CHECK struct error *go_module_init(struct go_module *module, const struct elf_file *file);
void go_module_deinit(struct go_module *module);

// Reads the call that has this index in the function's inline tree.
bool go_module_inlined_call(const struct go_module *module, const struct go_function *function,
                            uint32_t index, struct go_inlined_call *ret);
