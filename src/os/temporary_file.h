// Files for what is too large for memory. They are private and have no name, so none is left
// behind.
#pragma once

#include "base/error.h"

// $TMPDIR, or else /tmp.
const char *temporary_folder(void);
// Returns -1 and sets errno if it fails.
int temporary_file_open(void);
// For a failure to make or fill one.
RETURNS_ERROR struct error *temporary_file_failure(int number);
