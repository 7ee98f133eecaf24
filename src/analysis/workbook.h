// Every view of a profile at once, a sheet each, for someone who has a spreadsheet but not the
// trace.
#pragma once

#include "select/selection.h"

struct workbook_request {
    const struct text_vector *zoomed; // The modules that get sheets; if none, the hottest do.
    uint64_t bucket_size;             // 0 for the default.
    uint64_t top;                     // 0 for every row.
};

// `selection` is what the filter selects, in every module.
MUST_CHECK struct error *add_workbook(const struct selection *selection,
                                      const struct workbook_request *request,
                                      struct answer *answer);
