// The options of `kerntide events`.
#pragma once

#include "analysis/events/listing.h"
#include "cli/input.h"
#include "select/event_filter.h"
#include "tables/group_by.h"

struct event_request {
    struct input input;
    struct output output;
    const char *session; // To follow, or NULL.
    struct event_filter filter;
    struct listing_options listing;
    struct group_request grouping;
    bool summary, activities, with_losses, has_max_frames;
};

void event_request_deinit(struct event_request *request);
// The request starts zeroed, and must not be moved afterwards.
MUST_CHECK struct error *event_request_parse(struct event_request *request, int count,
                                             char **arguments);
