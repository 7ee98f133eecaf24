// The questions that a page asks of its engine.
#pragma once

#include "select/selection.h"

// Makes the trace that a page of `whole` would hold, and asks every question of it, under one of
// several selections. `choice` is any number.
void ask_as_a_page(struct model *model, struct selection *whole, unsigned choice);
