// Says why a condition saved a trace, and which part of it is the incident.
#pragma once

#include "model/model.h"
#include "table/table.h"

// The incident's times. False if no condition saved the trace, or the incident has been
// overwritten.
bool find_saved_range(const struct model *model, struct time_range *ret);
// Adds nothing for a trace that no condition saved.
void add_trigger_headline(const struct model *model, struct answer *answer);
