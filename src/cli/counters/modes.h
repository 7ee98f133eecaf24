// The modes of `counters` and `typeperf`: watch this machine, replay a file, or list the counters.
#pragma once

#include "cli/counters/display.h"
#include "counters/path_list.h"
#include "import/pdh/log.h"
#include "select/selection.h"

// A zeroed one reads once a second, until it is stopped.
struct counters_request {
    struct path_list list;
    struct display_request display;
    uint64_t interval_ns, count;

    uint64_t duration_ns;
    bool waits; // For whatever is not there yet.

    const char *input;
    struct filter filter;
    struct log_spelling spelling;
};

void counters_request_deinit(struct counters_request *request);

MUST_CHECK struct error *watch_counters(const struct counters_request *request);
MUST_CHECK struct error *replay_counters(const struct counters_request *request);
// The paths in the input, as the table `paths`.
MUST_CHECK struct error *list_replayed_counters(const struct counters_request *request);
// The objects; or the counters and instances of what `filter` names.
MUST_CHECK struct error *list_counters(const char *filter, const struct output *output);
