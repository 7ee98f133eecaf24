// Links a kernel module as the kernel's loader would, so that it can be read like any binary.
//
// A .ko is a relocatable object: every section starts at 0, and its DWARF and its calls are full of
// holes. The loader packs the code sections in the file's order, so doing the same gives each
// function the offset that it has in memory.
#pragma once

#include "binary/elf_file.h"

// The base is not 0, which DWARF uses for code that the linker has discarded.
#define MODULE_TEXT_BASE 0x10000

// Returns a copy of `object` in memory, with its text at MODULE_TEXT_BASE. Its imports get made-up
// addresses with the right names. NULL if it cannot be linked.
struct elf_file *elf_link_module(const struct elf_file *object);
