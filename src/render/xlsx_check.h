// libxlsxwriter ignores failed writes to its temporary files, and packs what is left of them.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Whether every part of the workbook at `path` runs to its closing tag, and they have at least
// `least_size` bytes between them.
bool xlsx_is_whole(const char *path, uint64_t least_size);
