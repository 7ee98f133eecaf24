// Gets a recording ready to start: which CPUs, how large the rings, and every collector opened.
#pragma once

#include "capture/collectors/collectors.h"

MUST_CHECK struct error *prepare_collectors(struct collectors_setup setup, struct collectors **ret);
// How many threads are to drain, and how many to unwind.
unsigned choose_workers(const struct plan *plan);
// Like choose_workers, for a machine with `online` CPUs, of which we may run on `usable`.
unsigned workers_for_cpus(const struct plan *plan, uint64_t online, uint64_t usable);
