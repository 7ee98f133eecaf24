// Files for what is too large for memory. The files are private and have no name, so none is left
// behind.
#pragma once

#include "base/error.h"

// $TMPDIR, or else /tmp.
const char *temporary_folder(void);
// Returns -1 and sets errno if it fails.
int temporary_file_open(void);
// Describes a failure to create or fill a temporary file.
RETURNS_ERROR struct error *temporary_file_failure(int number);
