// Blocked time, or events with their stacks, in the place of a model's samples.
//
// Every report, tree, comparison and export reads the one table of stacks with a weight, so each
// then serves these too. A wait weighs its length, and an event weighs 1.
#pragma once

#include "select/selection.h"

#define BLOCKED_SOURCE "blocked"

// `name` is BLOCKED_SOURCE, or an event's as for --event. Appends a row, with no frame, for each
// wait or event that `selection` keeps.
MUST_CHECK struct error *find_weighted_stacks(struct model *model,
                                              const struct selection *selection, const char *name,
                                              struct model_source *ret_source,
                                              struct model_samples *ret);
// The model then has that one source, and those rows.
MUST_CHECK struct error *replace_samples(struct model *model, const struct selection *selection,
                                         const char *name);
// For an extract that was made after that, and so has those rows as its samples.
MUST_CHECK struct error *restore_replaced_samples(struct model *model,
                                                  const struct selection *selection);
