// A probe's rows are sums over about half a second, which --within cannot divide. Its passes can be
// events too, and those it can.
#pragma once

#include "select/selection.h"

bool event_type_is_pass(const struct event_type *type);

// Says so if the probes' rows show more passes that meet `condition` than the `found` events.
void remark_on_missing_passes(struct model *model, const struct duration_condition *condition,
                              uint64_t found);

// Under --within, replaces the model's probes with the sums of the passes that are kept. Without
// this, such a selection has no probes.
MUST_CHECK struct error *selection_recount_probes(struct selection *selection, struct model *model);
// The same, where probes are one part of an answer: a failure becomes a remark.
void selection_try_to_recount_probes(struct selection *selection, struct model *model);
