// The options of `start --listen`.
#pragma once

#include "cli/options.h"
#include "plan/plan.h"

// A zeroed one asks for no server.
struct listen_options {
    const char *address, *token_path;
};

void add_listen_options(struct cli_options *options, struct listen_options *listen);
MUST_CHECK struct error *listen_options_check(const struct listen_options *listen);
// A session that serves samples its target, even if it names only counters or waits.
void listen_options_extend_plan(const struct listen_options *listen, struct plan *plan);
