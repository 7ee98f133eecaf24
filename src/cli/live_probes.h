// Shows the probes of something that is running.
#pragma once

#include "analysis/probes.h"
#include "cli/output.h"

struct symbol_options;

struct live_probes_request {
    struct id_vector pids;
    const char *module;
    bool reset, watch, histogram;
    uint64_t interval_ns, count;
    const struct symbol_options *symbols;
};

// `query` has all but the rows and the rate.
MUST_CHECK struct error *show_live_probes(const struct live_probes_request *request,
                                          struct probe_query query, const struct output *output);
// Adds the tables to `answer`, and writes it.
MUST_CHECK struct error *show_probe_snapshot(const struct live_probes_request *request,
                                             const struct probe_query *query, struct answer *answer,
                                             const struct output *output);
