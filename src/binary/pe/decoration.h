// The marks of its calling convention that a C function's name has for Windows' linkers: `_name`,
// `_name@8`, `@name@8` and `name@@8`. Only the last exists outside 32-bit x86.
#pragma once

#include "base/arena.h"

// Both functions return a copy without the decoration. A C++ symbol stays as it is.
const char *undecorate_symbol(struct arena *arena, const char *name, unsigned elf_machine);
// The linker has taken the underscore off an export that has no number.
const char *undecorate_export(struct arena *arena, const char *name, unsigned elf_machine);
