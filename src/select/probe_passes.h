// A probe's rows are sums over about half a second, which --within cannot divide. If the probe's
// passes were also recorded as events, --within sums those instead.
#pragma once

#include "select/selection.h"

bool event_type_is_pass(const struct event_type *type);

// Says so if the probes' rows show more passes that meet `condition` than the `found` events.
void remark_on_missing_passes(struct model *model, const struct duration_condition *condition,
                              uint64_t found);

// Under --within, replaces the model's probes with the sums of the passes that are kept. Without
// this, such a selection has no probes.
MUST_CHECK struct error *selection_recount_probes(struct selection *selection, struct model *model);
// Like `selection_recount_probes`, but a failure becomes a remark. For answers of which probes are
// only one part.
void selection_try_to_recount_probes(struct selection *selection, struct model *model);
