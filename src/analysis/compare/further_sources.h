// Compares the sources besides the main one, each on its own, where the traces have several.
#pragma once

#include "analysis/compare/comparison.h"

// A zeroed list is empty.
struct further_sources VECTOR_OF(struct comparison *);

void further_sources_deinit(struct further_sources *further);

// Call after each `comparison_add` to `main`. The first trace decides which sources there are.
void further_sources_add(struct further_sources *further, const struct comparison *main,
                         const struct selection *selection);
// Adds tables for each source that every trace counted, with the source's name after each table's,
// and warns of the other sources. `versus` is NULL without --vs. The main table does not change.
MUST_CHECK struct error *add_further_sources(struct further_sources *further,
                                             const struct comparison *main,
                                             const struct versus_request *versus, uint64_t top,
                                             struct answer *answer);
