// A workbook is of use only if it is whole, so it is made before its file is touched.
#pragma once

#include "cli/output.h"

// Refuses a file or a temporary folder that cannot be written, before any time is spent.
MUST_CHECK struct error *output_check_workbook(const struct output *output);
MUST_CHECK struct error *output_workbook(const struct output *output, const struct answer *answer);
