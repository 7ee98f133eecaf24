// Allocation that does not fail.
//
// Sizes that come from a file are checked against a limit before they get here, so running out
// means the machine is out. Nothing useful can be done then, and a trace on disk is valid at any
// point, so these functions never return NULL. Counts have 64 bits, as they do in a trace, so that
// one too large for a 32-bit size_t is out of memory and not cut down to a small one.
#pragma once

#include <stddef.h>
#include <stdint.h>

// Aborts. It is a weak symbol, so that a program can say what happened first.
_Noreturn void out_of_memory(size_t bytes);

// Called for each large block. The engine's host defines it: on Linux, os/huge_pages.c.
void prefer_huge_pages(void *block);

// Zero-filled.
__attribute__((returns_nonnull)) void *allocate(uint64_t count, size_t size);
// New bytes are not initialised.
__attribute__((returns_nonnull)) void *reallocate(void *pointer, uint64_t count, size_t size);
