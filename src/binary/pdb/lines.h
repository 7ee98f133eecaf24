// Answers lines/lines.h from a PDB.
#pragma once

#include "binary/lines/lines.h"
#include "binary/pdb/contents.h"

// The results point into `contents`. Their paths have forward slashes.
void pdb_add_lines(struct pdb_contents *contents, struct line_job *job);
