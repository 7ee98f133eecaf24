// The libraries that the running kernel maps into every process, which have no files.
#pragma once

#include "binary/elf_file.h"

// These return NULL if the kernel has no such vdso, or it cannot be read.
struct elf_file *vdso_open_own(void);
struct elf_file *vdso_open_32_bit(void);
