// One stack, for the pane that describes an event or a wait.
#pragma once

#include "model/model.h"
#include "table/table.h"

// Adds the table `frames`, the innermost first.
void add_stack_table(const struct model *model, uint32_t stack, enum stack_ending ending,
                     struct answer *answer);
