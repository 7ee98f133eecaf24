// Says which of the processes, threads and CPUs that a filter names are not in the trace.
#pragma once

#include "model/model.h"
#include "select/filter.h"

// Each of these remarks starts so. What follows its semicolon names things that are in the trace.
#define UNKNOWN_TARGET_REMARK "the trace has no "

void remark_on_unknown_targets(struct model *model, const struct filter *filter);
