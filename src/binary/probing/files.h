// The files that uprobes go into.
#pragma once

#include "base/arena.h"
#include "binary/binary.h"

// NULL unless it is a program or a library that can be read. `search` must outlive it.
struct binary *binary_open(const char *path, struct symbol_search *search);
// Of its file, or -1. It is open as long as the binary lives.
int binary_descriptor(const struct binary *binary);
// Where in the file the code or data at `address` is, or 0.
uint64_t binary_file_offset(const struct binary *binary, file_address address);
// The dynamic loader that a program names, in `arena`; or NULL.
const char *program_read_loader(const char *path, struct arena *arena);
