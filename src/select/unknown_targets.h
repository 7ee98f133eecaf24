// Says which of the processes, threads, CPUs and modes that a filter names are not in the trace.
#pragma once

#include "model/model.h"
#include "select/filter.h"

// In a remark with this prefix, the text after the semicolon names things that are in the trace.
#define UNKNOWN_TARGET_REMARK "the trace has no "

void remark_on_unknown_targets(struct model *model, const struct filter *filter);
