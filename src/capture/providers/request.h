// A plan's providers, in the form that programs read.
#pragma once

#include "abi/memory.h"
#include "plan/plan.h"

#define DEFAULT_THREAD_RING_SIZE (32 * MIB)

MUST_CHECK struct error *request_from_plan(const struct plan *plan, enum kt_clock clock,
                                           struct kt_request *ret);
// NAME=VALUE for a command's environment, with the requests of any recorders that we run under.
char *request_as_variable(const struct kt_request *request);
