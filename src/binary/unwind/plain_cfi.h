// Runs the CFI that compilers write for ordinary functions: a frame at a register plus a constant,
// and registers saved at constant offsets. That covers all but a handful of any binary's entries.
//
// libdw can do this too, and does the rest. But it keeps every entry in a tree and allocates every
// row, which came to a sixth of the cost of recording a compiler.
#pragma once

#include "binary/architecture.h"
#include "binary/eh_frame.h"

enum plain_result {
    PLAIN_DECODED,
    PLAIN_NOT_PLAIN,
    PLAIN_INVALID,
};

enum plain_result plain_cfi_decode(const struct architecture *architecture,
                                   const struct eh_frame_entry *entry, file_address address,
                                   struct unwind_rule *ret);
// Whether the entry describes a frame as made all at once, and never taken down. That holds for
// every call in the function, but not within its prologue and epilogues. Up to version 14, LLVM
// wrote no more than that for arm64.
bool plain_cfi_is_coarse(const struct eh_frame_entry *entry);
