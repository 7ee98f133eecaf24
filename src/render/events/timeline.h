// A model's events in the Trace Event format: an instant on its thread for each event and each
// loss, and a slice on a track of its process for each activity.
#pragma once

#include <stdio.h>

#include "select/selection.h"

// Writes items of the array of events. `*has_items` says whether one came before.
void render_timeline_events(const struct selection *selection, bool *has_items, FILE *out);
