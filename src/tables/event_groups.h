// `kerntide events --by`.
#pragma once

#include "select/events.h"
#include "tables/group_by.h"

// The `needs` that the events must be read with.
unsigned event_grouping_needs(const struct model *model, const struct event_filter *filter,
                              const struct group_request *request);
// The groups' cursor reads from `events`.
MUST_CHECK struct error *event_groups_init(struct row_groups *groups, struct group_request *request,
                                           struct selected_events *events);
// Call these after the groups have been read.
void add_event_group_headlines(const struct row_groups *groups, const struct group_request *request,
                               const struct selected_events *events, struct answer *answer);
void add_event_group_warnings(const struct row_groups *groups, const struct group_request *request,
                              const struct selected_events *events, struct answer *answer);
