// Events for people: a line for each, with its stack below it.
#pragma once

#include <stdio.h>

#include "analysis/events/listing.h"

// The listing's shape is LISTING_NESTED.
void render_event_lines(struct event_listing *listing, FILE *out);
