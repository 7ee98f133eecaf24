// The call tree of a selection, as a table.
#pragma once

#include "analysis/selection.h"

struct calls_request {
    const char *callers; // The function to start from, upwards. NULL to go from the roots down.
    bool with_inlined;
    double min_percent; // A branch stays if it has this much of any source.
    bool is_spooled;    // For a workbook: the rows wait in a file.
};

// Adds the table `calls`. Several sources are set side by side, each with its total at the node.
MUST_CHECK struct error *add_call_table(const struct selection *selection,
                                        const struct calls_request *request, struct answer *answer);
