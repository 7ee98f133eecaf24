// Fits events to the counters of a core.
//
// Two tests must agree that events fit. The vendors' rules (fit/rules.h) know things that the
// kernel lets pass, and can say why. A trial (fit/trial.h) knows how many counters there are, and
// which are in use. fit/search.h finds conflicts and passes with any such test.
#pragma once

#include <limits.h>

#include "pmu/event.h"

struct pmu_event_list VECTOR_OF(const struct pmu_event *);

// Appends the name of each PMU on which one of the events takes a counter.
void pmu_list_core_pmus(const struct pmu_event_list *events, struct text_vector *ret);

// NULL if the events can all be counted at once, beside what is taken already. Otherwise the error
// says which conflict and why, and names the holder if that is one of our recordings. Each event
// must have passed `pmu_event_check`. The error's number is EBUSY if they would fit an idle core.
MUST_CHECK struct error *pmu_check_fit(const struct pmu_event_list *events);
// How the message ends for any other conflict.
#define PMU_CONFLICT_ADVICE "; leave one out"
// pmu_check_fit is for a command that has yet to start. This variant is for the running processes
// `pids`, or with NULL for whole CPUs, and also leaves room for those of our recordings that follow
// them.
MUST_CHECK struct error *pmu_check_fit_on(const struct pmu_event_list *events,
                                          const struct id_vector *pids);

#define PMU_NO_PASS 0U          // The event does not fit even alone.
#define PMU_EVERY_PASS UINT_MAX // The event takes no counter.

// Divides the events into the fewest sets that fit, and returns how many that is. `ret` gets the
// pass of each event, from 1. The members of a group share one.
unsigned pmu_split_into_passes(const struct pmu_event_list *events, struct id_vector *ret);
