// Kernrate's command line, translated into a plan and a request for a report.
#pragma once

#include "analysis/kernrate_report.h"
#include "cli/record_options.h"

// A zeroed one has no options set.
struct kernrate_options {
    struct record_options record; // `record.path` is NULL without -yr.
    struct kernrate_request report;
    struct output output;
    const char *input; // A trace to report on, in place of a recording.
    bool high_priority, list_sources;
    struct arena arena;
};

MUST_CHECK struct error *kernrate_options_parse(struct kernrate_options *options, int count,
                                                char **arguments);
void kernrate_options_deinit(struct kernrate_options *options);
