// The options that fill in a filter.
#pragma once

#include "base/options.h"
#include "select/event_filter.h"

// The filters that mean something for counters too.
void add_name_and_time_options(struct cli_options *options, struct filter *filter);
void add_filter_options(struct cli_options *options, struct filter *filter);
// Adds the options that choose events by their names, fields and durations.
void add_event_filter_options(struct cli_options *options, struct event_filter *filter);
