// Makes a workbook's ZIP archive from libxlsxwriter's, whose sheets are empty, and their rows.
#pragma once

#include "render/xlsx_rows.h"

// `fd` is an empty file. The library does not check its writes, so this fails if a part of
// `empty_path` is cut short.
MUST_CHECK struct error *xlsx_write_archive(const char *empty_path, const struct xlsx_rows *rows,
                                            int fd);
