// The MD5 of each source file, from the header of a line table of DWARF 5. libdw skips them.
#pragma once

#include <elfutils/libdw.h>

#include "base/bytes.h"

struct file_digests VECTOR_OF(uint64_t);

// Appends a digest, as in source_check.h, for each file of the unit; or none if it has none.
void read_file_digests(struct bytes debug_line, Dwarf_Die *unit, struct file_digests *ret);
