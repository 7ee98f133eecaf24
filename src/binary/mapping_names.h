// What the kernel's name for an executable mapping says about it.
#pragma once

#include <stdbool.h>

// Whether no file backs the mapping, so that any code in it was generated.
bool mapping_is_anonymous(const char *name);
// Whether a mapping for which no ELF file was found holds generated code. A JIT compiler that may
// not have memory both writable and executable maps a memfd twice, but a memfd that has a build ID
// holds an ELF file.
bool mapping_is_generated_code(const char *name, bool has_build_id);
// The name without the mark of a deleted file. The caller frees it.
char *mapping_file_path(const char *name);
