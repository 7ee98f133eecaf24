// The files that uprobes go into.
#pragma once

#include "base/arena.h"
#include "binary/binary.h"

// Returns NULL unless `path` is a readable program or library. `search` must outlive the binary.
struct binary *binary_open(const char *path, struct symbol_search *search);
// Returns the descriptor of the binary's file, or -1. It stays open as long as the binary lives.
int binary_descriptor(const struct binary *binary);
// Where in the file the code or data at `address` is, or 0.
uint64_t binary_file_offset(const struct binary *binary, file_address address);
// The dynamic loader that a program names, in `arena`; or NULL.
const char *program_read_loader(const char *path, struct arena *arena);
