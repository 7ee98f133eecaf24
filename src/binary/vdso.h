// The libraries that the running kernel maps into every process, which have no files.
#pragma once

#include "binary/elf_file.h"

// These return NULL if the kernel has none, or does not give it.
struct elf_file *vdso_open_own(void);
struct elf_file *vdso_open_32_bit(void);
