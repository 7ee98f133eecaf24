// One function's instructions, each with its samples and its line of source.
#pragma once

#include "annotate/source_text.h"
#include "select/selection.h"

struct annotate_request {
    const char *function;
    struct source_access sources;
};

// Adds the table `instructions`.
MUST_CHECK struct error *annotate_function(const struct selection *selection,
                                           const struct annotate_request *request,
                                           struct answer *answer);
