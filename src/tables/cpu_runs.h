// The tables of what ran on each CPU: interrupt handlers, and intervals between readings of
// counters.
#pragma once

#include "tables/definition.h"

// The table has a column for each source that the trace counted.
const struct table_definition *pmc_interval_table_of(const struct model *model,
                                                     struct arena *arena);
