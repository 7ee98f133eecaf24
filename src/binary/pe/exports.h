// The reader of what an image itself knows of its functions: the names of those that it exports,
// and the bounds of those in .pdata.
#pragma once

#include "binary/binary.h"
#include "binary/pe/file.h"

// `file` must last as long as the binary.
void binary_add_exports_reader(struct binary *binary, struct pe_file *file);
