// `kerntide events --by`.
#pragma once

#include "cli/events/options.h"
#include "select/events.h"

// The `needs` that the events must be read with.
unsigned event_grouping_needs(const struct event_request *request);
// The groups' cursor reads from `events`.
MUST_CHECK struct error *event_groups_init(struct row_groups *groups, struct event_request *request,
                                           struct selected_events *events);
// Once they are read: the headlines and tables.
void add_event_groups(struct row_groups *groups, const struct event_request *request,
                      const struct selected_events *events, struct answer *answer);
void add_event_group_warnings(const struct row_groups *groups, const struct event_request *request,
                              const struct selected_events *events, struct answer *answer);
