// Says why a condition saved a trace, and which part of it is the incident.
#pragma once

#include "model/model.h"
#include "table/table.h"

// Adds nothing for a trace that no condition saved.
void add_trigger_headline(const struct model *model, struct answer *answer);
