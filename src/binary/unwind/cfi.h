// Decodes call frame information into unwind rules.
#pragma once

#include <elfutils/libdw.h>

#include "base/arena.h"
#include "binary/architecture.h"

// False if `cfi`, which may be NULL, does not cover `address`. A general rule's expressions are
// put in `arena`.
bool cfi_decode_rule(const struct architecture *architecture, Dwarf_CFI *cfi, file_address address,
                     struct arena *arena, struct unwind_rule *ret);
