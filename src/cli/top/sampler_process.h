// The process that records for `top`. See sampler.h for the other side.
#pragma once

#include "cli/record_options.h"

// Runs in a forked child: completes `options`, records into memory, and answers the packets on
// `socket` until that is closed. The ring keeps the last `held_ns`.
_Noreturn void run_sampler_process(struct record_options *options, uint64_t held_ns, int socket);
