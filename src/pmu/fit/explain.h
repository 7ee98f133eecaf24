// Puts a conflict into words.
#pragma once

#include "pmu/claims.h"
#include "pmu/fit/trial.h"

// `conflict` would fit without any one member. With TRIAL_RAN, it is the rules that forbid it.
RETURNS_ERROR struct error *explain_conflict(const struct candidate_events *conflict,
                                             enum trial_outcome outcome,
                                             const struct pmu_holders *holders, bool is_hybrid);
