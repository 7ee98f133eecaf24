// Times functions of something that is running, and shows their figures as they grow.
#pragma once

#include "cli/live_probes.h"
#include "plan/plan.h"

// `plan` has the functions and the target, and `query` all but the rows and the rate.
MUST_CHECK struct error *show_live_functions(const struct live_probes_request *request,
                                             struct plan *plan, struct probe_query query,
                                             const struct output *output);
