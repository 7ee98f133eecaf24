// Writes a page, export or workbook whole or not at all, wherever a file can be replaced.
#pragma once

#include "cli/output.h"

// It need not check its writes.
typedef struct error *output_writer(const void *context, FILE *file);

// Refuses what cannot be written. From then on, a limit on the size of files is an error to report.
MUST_CHECK struct error *output_check_whole(const struct output *output);
MUST_CHECK struct error *output_whole(const struct output *output, output_writer *writer,
                                      const void *context);
// A writer of all that a regular file holds. The context points to its descriptor.
output_writer write_copy;
