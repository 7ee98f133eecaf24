// Names from ELF's symbol tables, unwind rules from its CFI, and lines from its DWARF.
#pragma once

#include "binary/binary.h"

void binary_add_elf_reader(struct binary *binary);
