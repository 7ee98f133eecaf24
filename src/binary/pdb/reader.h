// The reader of a PDB's names and lines.
#pragma once

#include "binary/binary.h"
#include "binary/pdb/file.h"
#include "binary/pe/file.h"

// Both files must last as long as the binary. `image` may be NULL. It gives the ends of functions
// that have only a public name.
void binary_add_pdb_reader(struct binary *binary, struct pdb_file *file, struct pe_file *image);
