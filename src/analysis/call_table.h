// The call tree of a selection, as a table.
#pragma once

#include "select/selection.h"

struct calls_request {
    const char *callers; // The function to start from, upwards. NULL to go from the roots down.
    bool with_inlined;
    double min_percent; // A branch stays if it has this much of any source.
    uint64_t top;       // The most rows, or 0 for all.
    enum calls_brevity {
        CALLS_AS_ASKED,
        CALLS_BRIEF,         // Also folds recursion if the pruned tree is still long.
        CALLS_BRIEF_IF_HUGE, // Brief if the tree is huge; otherwise whole, despite `min_percent`.
    } brevity;
};

// Adds the table `calls`. Several sources are set side by side, each with its total at the node.
// Its rows stream, so `selection` must last until the answer is written.
MUST_CHECK struct error *add_call_table(const struct selection *selection,
                                        const struct calls_request *request, struct answer *answer);
