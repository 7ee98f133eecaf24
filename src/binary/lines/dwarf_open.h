// Opens a file's DWARF for a short-lived process: nothing that this allocates is ever freed.
#pragma once

#include <elfutils/libdw.h>

#include "binary/elf_file.h"
#include "binary/symbol_search.h"

// NULL if it cannot be read.
Dwarf *dwarf_open(const struct elf_file *file, struct symbol_search *search);
