// Names, lines and unwind rules from the tables that Go's linker writes for its runtime. They are
// used whether or not the binary is stripped, so that both have the same names and stacks.
#pragma once

#include "binary/binary.h"

// Adds the reader to an ELF binary. Call this before adding its other readers.
void binary_add_go_reader(struct binary *binary);
bool binary_is_go(struct binary *binary);
// Why a Go binary's tables cannot be used, or NULL. It lives as long as the binary.
const char *binary_go_problem(struct binary *binary);
bool binary_has_go_function(struct binary *binary, file_address address);
