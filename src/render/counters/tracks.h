// Counters as the counter tracks of the Trace Event format.
#pragma once

#include <stdio.h>

#include "select/selection.h"

// Continues a list of items. `*has_items` says whether one has been written.
void render_counter_tracks(const struct selection *selection, bool *has_items, FILE *out);
